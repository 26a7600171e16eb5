// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Takes receive requests, and completes them. */
#include "responder.h"

bool rove_take_receive(struct rove_ring *ring, u32 max_sge,
		       struct rove_receive *receive)
{
	const struct rove_recv_wqe *wqe = rove_ring_slot(ring, ring->index);
	u32 num_sge, i;

	if (!rove_ring_waiting(ring))
		return false;

	num_sge = READ_ONCE(wqe->payload.num_sge);
	receive->wr_id = READ_ONCE(wqe->wr_id);
	receive->length = READ_ONCE(wqe->payload.length);
	receive->is_malformed = num_sge > max_sge ||
				receive->length > ROVE_MAX_MESSAGE;
	receive->num_sge = receive->is_malformed ? 0 : num_sge;
	for (i = 0; i < receive->num_sge; i++)
		receive->list[i] = wqe->data[i];
	rove_ring_consume(ring, 1);
	return true;
}

enum rove_verdict rove_choose_srq(struct rove_transport *qp,
				  const struct rove_packet *packet)
{
	struct rove_responder *responder = &qp->responder;

	if ((responder->message || responder->holds_receive) &&
	    packet->srq_number != responder->srq_number)
		return rove_invalid(qp, "a message names two SRQs");
	if (!rove_host_use_keys_of(qp, packet->srq_number))
		return rove_invalid(qp, "the XRC domain has no such SRQ");
	responder->srq_number = packet->srq_number;
	return ROVE_EXECUTED;
}

/* Returns whether the responder holds a request, which it may already do. */
bool rove_claim_receive(struct rove_transport *qp)
{
	struct rove_responder *responder = &qp->responder;

	if (responder->holds_receive)
		return true;
	if (responder->ring.shared)
		responder->holds_receive =
			rove_take_receive(&responder->ring, responder->max_sge,
					  &responder->receive);
	else
		responder->holds_receive =
			rove_host_take_shared(qp, &responder->receive);
	return responder->holds_receive;
}

static bool release(struct rove_transport *qp,
		    struct rove_completion *completion)
{
	completion->wc.wr_id = qp->responder.receive.wr_id;
	qp->responder.holds_receive = false;
	return rove_complete(qp, ROVE_RESPONDER, completion);
}

void rove_fail_receive(struct rove_transport *qp, enum rove_status status)
{
	struct rove_completion completion = { .wc.status = status,
					      .wc.opcode = ROVE_WC_RECV };

	qp->responder.error_is_reported = true;
	release(qp, &completion);
}

bool rove_finish_receive(struct rove_transport *qp,
			 const struct rove_packet *last, u32 length)
{
	struct rove_completion completion = { .wc.opcode = ROVE_WC_RECV,
					      .wc.byte_len = length,
					      .wc.src_qp = qp->peer_number,
					      .solicited = last->solicited };
	struct ib_uverbs_wc *wc = &completion.wc;

	if (last->traits & ROVE_WRITE)
		wc->opcode = ROVE_WC_RECV_WRITE_WITH_IMM;
	if (last->traits & ROVE_IMMEDIATE) {
		wc->wc_flags |= ROVE_WC_WITH_IMMEDIATE;
		wc->ex.imm_data = last->immediate;
	}
	if (last->traits & ROVE_INVALIDATE) {
		wc->wc_flags |= ROVE_WC_WITH_INVALIDATE;
		wc->ex.invalidate_rkey = last->invalidate_key;
	}
	if (qp->service == ROVE_UD) {
		wc->wc_flags |= ROVE_WC_WITH_GRH;
		wc->src_qp = last->source_qp;
		wc->sl = last->origin->is_ipv4 ? ROVE_SL_IPV4 : ROVE_SL_IPV6;
		completion.origin = last->origin;
	}
	return release(qp, &completion);
}

/* Returns true if there may be more. */
bool rove_flush_receives(struct rove_transport *qp)
{
	struct rove_responder *responder = &qp->responder;
	struct rove_ring *ring = &responder->ring;
	u32 budget = ROVE_FLUSH_BURST;

	if (responder->holds_receive)
		rove_fail_receive(qp, ROVE_WR_FLUSH_ERR);

	if (!ring->shared) {
		if (!responder->has_flushed)
			rove_host_event(qp, ROVE_EVENT_LAST_RECEIVE);
		responder->has_flushed = true;
		return false;
	}

	rove_ring_set_flags(ring, ROVE_RING_FAILED);
	for (; budget && rove_claim_receive(qp); budget--)
		rove_fail_receive(qp, ROVE_WR_FLUSH_ERR);
	return !budget;
}
