// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A QP that is reset or destroyed takes its completions with it, as on cards.
 * Programs count on that: their wr_ids point to memory that goes too.
 */
#include <string.h>

#include "cq.h"

/* The others move up to the producer, and so keep their order. */
static uint32_t close_gaps(const struct rove_ring *ring, uint32_t qp_num)
{
	uint32_t from = load_acquire(&ring->shared->producer) & ring->mask;
	uint32_t to = from;

	while (from != ring->index) {
		const struct ib_uverbs_wc *entry;

		from = (from - 1) & ring->mask;
		entry = rove_ring_slot(ring, from);
		if (entry->qp_num == qp_num)
			continue;
		to = (to - 1) & ring->mask;
		if (to != from)
			memcpy(rove_ring_slot(ring, to), entry,
			       ring->slot_size);
	}
	return to;
}

static void purge(struct rove_cq *cq, uint32_t qp_num)
{
	/* Then we have the lock, and ibv_end_poll() hands the slots back. */
	const bool is_polling = READ_ONCE(cq->poller) == rove_this_thread();

	/* Its one thread may be another, and polling now. */
	if (cq->lock.is_needless)
		return;
	if (!is_polling)
		rove_lock(&cq->lock);
	WRITE_ONCE(cq->ring.index, close_gaps(&cq->ring, qp_num));
	if (is_polling)
		return;
	store_release(&cq->ring.shared->consumer, cq->ring.index);
	rove_unlock(&cq->lock);
}

void rove_purge_completions(const struct ibv_qp *qp)
{
	/* rxe may complete later still, and soon gives the number to another. */
	if (rove_is_on_rxe(qp->context))
		return;
	if (qp->send_cq)
		purge(to_rove_cq(qp->send_cq), qp->qp_num);
	if (qp->recv_cq && qp->recv_cq != qp->send_cq)
		purge(to_rove_cq(qp->recv_cq), qp->qp_num);
}
