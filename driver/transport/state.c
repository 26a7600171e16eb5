// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Opening, failing and resetting a QP. */
#include "held.h"
#include "responder.h"

static void discard(struct rove_ring *ring)
{
	rove_ring_set_flags(ring, 0);
	rove_ring_consume(ring, rove_ring_waiting(ring));
}

static void reset_requester(struct rove_requester *requester)
{
	const size_t state = offsetof(struct rove_requester, phase);

	memset((u8 *)requester + state, 0, sizeof(*requester) - state);
	discard(&requester->ring);
	requester->sending = requester->loaded = requester->ring.index;
}

static void reset_responder(struct rove_responder *responder)
{
	const size_t state = offsetof(struct rove_responder, is_open);

	memset((u8 *)responder + state, 0, sizeof(*responder) - state);
	if (responder->ring.shared)
		discard(&responder->ring);
}

void rove_reset(struct rove_transport *qp)
{
	WRITE_ONCE(qp->failed, false);
	rove_drop_backlog(qp);
	rove_empty_line(qp, &qp->requester.early);
	rove_host_set_alarm(qp, 0);
	reset_requester(&qp->requester);
	reset_responder(&qp->responder);
}

void rove_open_responder(struct rove_transport *qp, u32 psn)
{
	qp->responder.expected_psn = psn;
	qp->responder.reports_first_request = qp->service != ROVE_UD;
	qp->responder.is_open = true;
}

void rove_open_requester(struct rove_transport *qp, u32 psn)
{
	struct rove_requester *requester = &qp->requester;

	requester->unacked = requester->next = psn;
	requester->unsent = requester->unassigned = psn;
	requester->suspect_psn = psn - 1;
	rove_start_pace(&requester->pace, psn);
	requester->phase = ROVE_SENDING;
	qp->responder.reports_first_request = false;
}

void rove_fail(struct rove_transport *qp)
{
	WRITE_ONCE(qp->failed, true);
	rove_host_wake(qp, ROVE_REQUESTER);
	rove_host_wake(qp, ROVE_RESPONDER);
}

void rove_end_delivery(struct rove_transport *qp, enum rove_side side)
{
	if (side == ROVE_REQUESTER ? rove_run_requester(qp) :
				     rove_wake_responder(qp))
		rove_host_wake(qp, side);
}

void rove_lose_completion(struct rove_transport *qp)
{
	if (!rove_has_failed(qp)) {
		rove_host_blame(qp, "the CQ has overflowed");
		rove_fail(qp);
		rove_host_event(qp, ROVE_EVENT_FATAL);
	}
}
