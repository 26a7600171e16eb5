// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fast.h"

#define CLOSED INT_MIN

static struct rove_fast *to_rove_fast(struct ib_mr *mr)
{
	return container_of(mr, struct rove_fast, region.ib);
}

struct ib_mr *rove_fast_region(struct rove_keys *keys, struct ib_pd *pd,
			       enum ib_mr_type type, u32 capacity)
{
	struct rove_fast *fast;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(
			rove_refuse(pd->device, -EINVAL, "alloc_mr: mr_type"));
	if (capacity > ROVE_MAX_FAST_PAGES)
		return ERR_PTR(rove_refuse(pd->device, -EINVAL,
					   "alloc_mr: max_num_sg"));
	fast = kvzalloc(struct_size(fast, room, 2UL * capacity), GFP_KERNEL);
	if (!fast)
		return ERR_PTR(-ENOMEM);

	fast->region.key.kind = ROVE_FAST_REGION;
	fast->region.key.pd = pd;
	atomic_set(&fast->accesses, CLOSED);
	spin_lock_init(&fast->lock);
	fast->capacity = capacity;
	fast->mapped.pages = fast->room;
	fast->open.pages = fast->room + capacity;
	return rove_publish_region(keys, &fast->region);
}

/* Without a DMA device, the core's DMA addresses are pointers. */
static int add_page(struct ib_mr *mr, u64 address)
{
	struct rove_fast *fast = to_rove_fast(mr);

	if (fast->mapped.count == fast->capacity)
		return -ENOMEM;
	fast->mapped.pages[fast->mapped.count++] = (u8 *)(uintptr_t)address;
	return 0;
}

int rove_map_mr_sg(struct ib_mr *mr, struct scatterlist *list, int count,
		   unsigned int *offset)
{
	struct rove_page_list *mapped = &to_rove_fast(mr)->mapped;
	int taken;

	mapped->count = 0;
	taken = ib_sg_to_pages(mr, list, count, offset, add_page);
	mapped->shift = ilog2(mr->page_size);
	/* Now, since a client may go on to choose another iova. */
	mapped->offset = mr->iova & (mr->page_size - 1);
	return taken;
}

static const char *open_pages(struct rove_fast *fast,
			      const struct rove_bind_target *bind)
{
	struct rove_page_list *open = &fast->open;
	struct rove_key *key = &fast->region.key;

	lockdep_assert_held(&fast->lock);
	if (atomic_read(&fast->accesses) != CLOSED)
		return "the region is still registered";

	open->count = READ_ONCE(fast->mapped.count);
	open->shift = READ_ONCE(fast->mapped.shift);
	open->offset = READ_ONCE(fast->mapped.offset);
	if (open->offset + bind->length > (u64)open->count << open->shift)
		return "the region's pages are fewer than its length";
	memcpy(open->pages, fast->mapped.pages,
	       open->count * sizeof(*open->pages));

	key->access = bind->access;
	key->iova = bind->address;
	key->length = bind->length;
	key->position = open->offset;
	rove_set_tag(key, bind->new_rkey);
	atomic_set_release(&fast->accesses, 0);
	return NULL;
}

const char *rove_open_fast(struct rove_fast *fast,
			   const struct rove_bind_target *bind)
{
	const char *check;

	spin_lock(&fast->lock);
	check = open_pages(fast, bind);
	spin_unlock(&fast->lock);
	return check;
}

const char *rove_invalidate_fast(struct rove_fast *fast, u32 key)
{
	const char *check = NULL;

	spin_lock(&fast->lock);
	if (fast->region.key.value == key) {
		atomic_or(CLOSED, &fast->accesses);
		atomic_cond_read_acquire(&fast->accesses, VAL == CLOSED);
	} else if (atomic_read(&fast->accesses) != CLOSED) {
		check = "the key's low byte is wrong";
	}
	spin_unlock(&fast->lock);
	return check;
}
