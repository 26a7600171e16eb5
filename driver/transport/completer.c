// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completes send requests, in order. */
#include "requester.h"

/* The slot goes first, so that a completion means room for a request. */
static void complete_oldest(struct rove_transport *qp, enum rove_status status)
{
	struct rove_ring *ring = &qp->requester.ring;
	const struct rove_request *request =
		rove_request_at(&qp->requester, ring->index);

	rove_ring_consume(ring, 1);
	if (status || request->flags & ROVE_SEND_SIGNALED) {
		struct rove_completion completion = {
			.wc.wr_id = request->wr_id,
			.wc.status = status,
			.wc.opcode = request->wc_opcode,
			.wc.byte_len = request->length,
		};

		rove_complete(qp, ROVE_REQUESTER, &completion);
	}
}

void rove_finish_oldest(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;
	const u8 status =
		rove_request_at(requester, requester->ring.index)->status;

	if (unlikely(status)) {
		if (rove_is_reliable(qp->service))
			rove_fail(qp);
		else
			requester->phase = ROVE_HALTED;
	}
	if (unlikely(requester->sending == requester->ring.index))
		requester->sending++;
	complete_oldest(qp, status);
}

void rove_retire(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;

	while (requester->ring.index != requester->loaded &&
	       requester->phase != ROVE_HALTED && !rove_has_failed(qp)) {
		const struct rove_request *request =
			rove_request_at(requester, requester->ring.index);

		if (!request->status &&
		    (request->traits & ROVE_LOCAL ||
		     rove_before(requester->unacked, rove_end_psn(request))))
			return;
		rove_finish_oldest(qp);
	}
}

/* All before `psn` has arrived, and has been answered if it needs that. */
void rove_advance(struct rove_transport *qp, u32 psn)
{
	struct rove_requester *requester = &qp->requester;

	if (psn == requester->unacked)
		return;

	rove_pace_progress(&requester->pace, psn, psn - requester->unacked);
	requester->unacked = psn;
	rove_note_progress(requester);
	rove_retire(qp);

	/* An earlier attempt got further than this one. */
	if (rove_before(requester->next, psn))
		rove_rewind(qp);
}

/* Returns true if there may be more. */
bool rove_flush_requests(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;
	struct rove_ring *ring = &requester->ring;
	u32 budget = ROVE_FLUSH_BURST;

	if (rove_has_failed(qp))
		rove_ring_set_flags(ring, ROVE_RING_FAILED);

	while (ring->index != requester->loaded)
		complete_oldest(qp, ROVE_WR_FLUSH_ERR);
	for (; budget && rove_ring_waiting(ring); budget--) {
		rove_load_request(qp);
		complete_oldest(qp, ROVE_WR_FLUSH_ERR);
	}

	requester->unacked = requester->unsent = requester->unassigned;
	rove_rewind(qp);
	return !budget;
}
