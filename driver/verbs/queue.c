// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "queue.h"

static struct ib_ucontext *context_of(struct ib_udata *udata)
{
	return udata ? &rdma_udata_to_drv_context(udata, struct rove_context,
						  ib)
				->ib :
		       NULL;
}

struct rove_queue *rove_create_queue(struct ib_udata *udata, u32 entries,
				     u32 entry_size)
{
	const u32 slots = roundup_pow_of_two(entries + 1);
	const u32 shift = order_base_2(entry_size);
	struct rove_shared_ring *shared;
	struct rove_queue *queue;
	struct rove_area *area;

	area = rove_create_area(context_of(udata),
				sizeof(*shared) + (slots << shift));
	if (IS_ERR(area))
		return ERR_CAST(area);
	queue = kzalloc(sizeof(*queue), GFP_KERNEL_ACCOUNT);
	if (!queue) {
		rove_destroy_area(area);
		return ERR_PTR(-ENOMEM);
	}
	shared = area->bytes;
	shared->mask = slots - 1;
	shared->slot_shift = shift;
	queue->ring = (struct rove_ring){ .shared = shared,
					  .mask = slots - 1,
					  .slot_shift = shift };
	queue->area = area;
	spin_lock_init(&queue->client_lock);
	return queue;
}

void rove_destroy_queue(struct rove_queue *queue)
{
	if (queue)
		rove_destroy_area(queue->area);
	kfree(queue);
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
