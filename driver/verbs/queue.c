// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "queue.h"

#include <linux/mm.h>
#include <linux/vmalloc.h>

static void free_queue(struct rove_queue *queue)
{
	vfree(queue->ring.shared);
	kfree(queue);
}

static int offer(struct rove_queue *queue, struct ib_udata *udata)
{
	struct rove_context *context =
		rdma_udata_to_drv_context(udata, struct rove_context, ib);
	int err = rdma_user_mmap_entry_insert(&context->ib, &queue->mapping,
					      queue->location.size);

	if (err)
		return err;
	queue->location.offset = rdma_user_mmap_get_offset(&queue->mapping);
	queue->is_users = true;
	return 0;
}

struct rove_queue *rove_create_queue(struct ib_udata *udata, u32 entries,
				     u32 entry_size)
{
	struct rove_queue *queue = kzalloc(sizeof(*queue), GFP_KERNEL_ACCOUNT);
	struct rove_ring *ring;
	int err = -ENOMEM;

	if (!queue)
		return ERR_PTR(err);

	spin_lock_init(&queue->client_lock);
	ring = &queue->ring;
	ring->mask = roundup_pow_of_two(entries + 1) - 1;
	ring->slot_shift = order_base_2(entry_size);
	queue->location.size = PAGE_ALIGN(
		sizeof(*ring->shared) + ((ring->mask + 1) << ring->slot_shift));

	/* Unlike vmalloc_user(), this charges the caller's cgroup. */
	ring->shared = __vmalloc(queue->location.size,
				 GFP_KERNEL_ACCOUNT | __GFP_ZERO |
					 __GFP_RETRY_MAYFAIL | __GFP_NOWARN);
	if (ring->shared) {
		ring->shared->mask = ring->mask;
		ring->shared->slot_shift = ring->slot_shift;
		err = udata ? offer(queue, udata) : 0;
	}
	if (err) {
		free_queue(queue);
		return ERR_PTR(err);
	}
	return queue;
}

void rove_destroy_queue(struct rove_queue *queue)
{
	if (!queue)
		return;
	if (queue->is_users)
		rdma_user_mmap_entry_remove(&queue->mapping);
	else
		free_queue(queue);
}

void rove_copy_entries(struct rove_ring *to, const struct rove_ring *from,
		       u32 first, u32 count, bool may_sleep)
{
	u32 i;

	for (i = 0; i < count; i++) {
		memcpy(rove_ring_slot(to, to->index + i),
		       rove_ring_slot(from, first + i), 1U << from->slot_shift);
		if (may_sleep)
			cond_resched();
	}
	rove_ring_produce(to, count);
}

int rove_answer(struct ib_udata *udata, const void *answer, size_t size)
{
	if (!udata)
		return 0;
	if (udata->outlen < size)
		return -EINVAL;
	return ib_copy_to_udata(udata, (void *)answer, size);
}

/* Each mapped page has a reference of its own, and so outlives the queue. */
static int insert_pages(struct rove_queue *queue, struct vm_area_struct *vma)
{
	void *ring = queue->ring.shared;
	size_t offset;
	int err = 0;

	if (!(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	for (offset = 0; !err && offset < queue->location.size;
	     offset += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + offset,
				     vmalloc_to_page(ring + offset));
	return err;
}

int rove_mmap(struct ib_ucontext *context, struct vm_area_struct *vma)
{
	/* This also checks that the lengths agree. */
	struct rdma_user_mmap_entry *mapping =
		rdma_user_mmap_entry_get(context, vma);
	int err;

	if (!mapping)
		return -EINVAL;
	err = insert_pages(container_of(mapping, struct rove_queue, mapping),
			   vma);
	rdma_user_mmap_entry_put(mapping);
	return err;
}

void rove_mmap_free(struct rdma_user_mmap_entry *mapping)
{
	free_queue(container_of(mapping, struct rove_queue, mapping));
}
