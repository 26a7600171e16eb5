// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "region.h"

#include <linux/random.h>
#include <rdma/ib_umem.h>

#include "../compat.h"

#define TAG_BITS 8

#define REMOTE_ACCESS                                     \
	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | \
	 IB_ACCESS_REMOTE_ATOMIC)

static struct rove_region *alloc_region(struct rove_table *keys,
					struct ib_pd *pd, int access)
{
	struct rove_region *region =
		kzalloc(sizeof(*region), GFP_KERNEL_ACCOUNT);

	if (!region)
		return NULL;
	region->keys = keys;
	region->pd = pd;
	region->access = access;
	init_completion(&region->unused);
	return region;
}

static void free_region(struct rove_region *region)
{
	kvfree(region->pages);
	ib_umem_release(region->umem);
	kfree_rcu(region, rcu);
}

/* The region is found before it has its key, but cannot be got until then. */
static struct ib_mr *publish(struct rove_region *region)
{
	int err = rove_add_entry(region->keys, &region->entry);

	if (err) {
		free_region(region);
		return ERR_PTR(err);
	}
	region->key = region->entry.number << TAG_BITS | (u8)get_random_u32();
	region->ib.lkey = region->ib.rkey = region->key;
	/* Pairs with the barrier in rove_get_region(). */
	smp_wmb();
	refcount_set(&region->users, 1);
	return &region->ib;
}

static int pin(struct rove_region *region, struct ib_device *device, u64 start)
{
	struct sg_page_iter iter;
	struct ib_umem *umem;
	size_t i = 0;

	/* This charges the pages to RLIMIT_MEMLOCK. */
	umem = ib_umem_get_va(device, start, region->length, region->access);
	if (IS_ERR(umem))
		return PTR_ERR(umem);
	region->umem = umem;

	region->pages = kvmalloc_array(ib_umem_num_pages(umem), sizeof(void *),
				       GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!region->pages)
		return -ENOMEM;
	for_each_sgtable_page(&umem->sgt_append.sgt, &iter, 0)
		region->pages[i++] = page_address(sg_page_iter_page(&iter));
	region->page_offset = offset_in_page(start);
	return 0;
}

struct ib_mr *rove_pin_region(struct rove_table *keys, struct ib_pd *pd,
			      u64 start, u64 length, u64 iova, int access)
{
	struct rove_region *region;
	int err;

	if (access & IB_ZERO_BASED)
		iova = 0;
	if (!length || iova + length - 1 < iova)
		return ERR_PTR(-EINVAL);

	region = alloc_region(keys, pd, access);
	if (!region)
		return ERR_PTR(-ENOMEM);
	region->iova = iova;
	region->length = length;

	err = pin(region, pd->device, start);
	if (err) {
		free_region(region);
		return ERR_PTR(err);
	}
	return publish(region);
}

struct ib_mr *rove_kernel_region(struct rove_table *keys, struct ib_pd *pd,
				 int access)
{
	struct rove_region *region;

	/* A peer could name any address of the kernel's, or none. */
	if (access & REMOTE_ACCESS)
		return ERR_PTR(-EOPNOTSUPP);

	region = alloc_region(keys, pd, access);
	if (!region)
		return ERR_PTR(-ENOMEM);
	region->length = U64_MAX;
	return publish(region);
}

int rove_dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	struct rove_region *region = container_of(mr, struct rove_region, ib);

	rove_remove_entry(region->keys, &region->entry);
	rove_put_region(region);
	wait_for_completion(&region->unused);
	free_region(region);
	return 0;
}

struct rove_region *rove_get_region(struct rove_table *keys, u32 key)
{
	struct rove_entry *entry = rove_find_entry(keys, key >> TAG_BITS);
	struct rove_region *region;

	if (!entry)
		return NULL;
	region = container_of(entry, struct rove_region, entry);
	if (!refcount_inc_not_zero(&region->users))
		return NULL;

	/* Pairs with the barrier in publish(). */
	smp_acquire__after_ctrl_dep();
	if (region->key == key)
		return region;
	rove_put_region(region);
	return NULL;
}

void rove_put_region(struct rove_region *region)
{
	if (refcount_dec_and_test(&region->users))
		complete(&region->unused);
}
