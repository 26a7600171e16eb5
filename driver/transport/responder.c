// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Puts the peer's requests in sequence, and decides what to tell the sender. */
#include "responder.h"
#include "held.h"

static void count(struct rove_transport *qp, enum rove_verdict verdict)
{
	const bool reliable = rove_is_reliable(qp->service);

	if (verdict == ROVE_INVALID)
		rove_host_count(qp, ROVE_INVALID_REQUESTS);
	else if (verdict == ROVE_FORBIDDEN)
		rove_host_count(qp, ROVE_ACCESS_VIOLATIONS);
	else if (verdict == ROVE_NO_RECEIVE)
		rove_host_count(qp, reliable ? ROVE_RNR_NAKS_SENT :
					       ROVE_DROP_NO_RECEIVE);
	else if (verdict == ROVE_TOO_SLOW)
		rove_host_count(qp, reliable ? ROVE_RNR_NAKS_SENT :
					       ROVE_DROP_SLOW_FAULT);
}

static bool is_undecided(enum rove_verdict verdict)
{
	return verdict == ROVE_NOT_SENT || verdict == ROVE_MISSED;
}

static enum rove_verdict attempt(struct rove_transport *qp,
				 const struct rove_packet *packet)
{
	struct rove_responder *responder = &qp->responder;
	enum rove_verdict verdict = rove_execute(qp, packet);

	if (unlikely(verdict == ROVE_MISSED) && !rove_may_wait(qp)) {
		responder->patience_ends = 0;
		return ROVE_TOO_SLOW;
	}
	if (!is_undecided(verdict))
		responder->patience_ends = responder->pause = 0;
	return verdict;
}

/*
 * The ACK names the duplicate, and not the newest request. That may be a READ
 * whose answer was lost, which rxe would then complete without its data.
 */
static void take_duplicate(struct rove_transport *qp,
			   const struct rove_packet *packet, u32 psn)
{
	struct rove_responder *responder = &qp->responder;

	rove_host_count(qp, ROVE_DUPLICATE_REQUESTS);
	if (packet->traits & ROVE_FETCH) {
		rove_repeat_answer(qp, packet, psn);
	} else if (packet->wants_ack) {
		if (!responder->syndrome ||
		    rove_before(responder->ack_psn, psn))
			responder->ack_psn = psn;
		if (!responder->syndrome)
			responder->syndrome = ROVE_SYNDROME_ACK;
	}
}

/* After one NAK we are silent until the sender has come back. */
static void take_early(struct rove_transport *qp,
		       const struct rove_packet *packet, u32 psn)
{
	struct rove_responder *responder = &qp->responder;
	/* The gap has just been filled, and this is not yet the next one. */
	const bool is_filled = responder->early.first &&
			       responder->early.first->packet.psn ==
				       responder->expected_psn;

	if (!responder->awaits_retry && !is_filled) {
		responder->syndrome = ROVE_SYNDROME_SEQUENCE;
		responder->awaits_retry = responder->has_gap = true;
	}
	if ((responder->has_gap || is_filled) &&
	    psn - responder->expected_psn < ROVE_WINDOW)
		rove_hold_early(qp, &responder->early, packet, psn);
	else
		rove_host_count(qp, ROVE_DROP_OUT_OF_SEQUENCE);
}

static u8 syndrome_after(struct rove_responder *responder,
			 const struct rove_packet *packet,
			 enum rove_verdict verdict, bool has_waited)
{
	switch (verdict) {
	case ROVE_TOO_SLOW:
		return ROVE_SYNDROME_RNR | rove_next_pause(responder);
	case ROVE_NO_RECEIVE:
		return ROVE_SYNDROME_RNR | responder->rnr_timer;
	case ROVE_INVALID:
		return ROVE_SYNDROME_INVALID;
	case ROVE_FORBIDDEN:
		return ROVE_SYNDROME_ACCESS;
	case ROVE_BAD_RECEIVE:
		return ROVE_SYNDROME_OPERATION;
	default:
		/* An answer says all that an ACK would. */
		if (packet->traits & ROVE_FETCH)
			return 0;
		/* Or many short waits would add up to a timeout. */
		return packet->wants_ack || responder->syndrome || has_waited ?
			       ROVE_SYNDROME_ACK :
			       0;
	}
}

static enum rove_verdict take_reliable(struct rove_transport *qp,
				       const struct rove_packet *packet)
{
	struct rove_responder *responder = &qp->responder;
	const u32 psn = rove_widen_psn(packet->psn, responder->expected_psn);
	enum rove_verdict verdict = ROVE_EXECUTED;

	if (rove_before(psn, responder->expected_psn)) {
		take_duplicate(qp, packet, psn);
	} else if (psn != responder->expected_psn) {
		take_early(qp, packet, psn);
	} else {
		const bool has_waited = responder->patience_ends ||
					responder->pause;

		verdict = attempt(qp, packet);
		if (is_undecided(verdict))
			return verdict;
		responder->ack_psn = responder->expected_psn - 1;
		responder->awaits_retry = verdict != ROVE_EXECUTED;
		responder->has_gap = false;
		/* After an RNR NAK, the sender repeats them all. */
		if (unlikely(responder->awaits_retry))
			rove_empty_line(qp, &responder->early);
		responder->syndrome =
			syndrome_after(responder, packet, verdict, has_waited);
	}
	return verdict;
}

/* Any error costs the message. Its receive request serves the next one. */
static enum rove_verdict take_unreliable(struct rove_transport *qp,
					 const struct rove_packet *packet)
{
	struct rove_responder *responder = &qp->responder;
	enum rove_verdict verdict;

	if (qp->service == ROVE_UD && packet->qkey != qp->qkey) {
		rove_host_count(qp, ROVE_DROP_BAD_QKEY);
		return ROVE_EXECUTED;
	}
	if (packet->traits & ROVE_FIRST) {
		responder->message = 0;
		responder->expected_psn = packet->psn;
	} else if (!responder->message ||
		   (packet->psn ^ responder->expected_psn) & ROVE_24_BITS) {
		responder->message = 0;
		rove_host_count(qp, ROVE_DROP_OUT_OF_SEQUENCE);
		return ROVE_EXECUTED;
	}

	verdict = attempt(qp, packet);
	if (verdict != ROVE_EXECUTED && !is_undecided(verdict))
		responder->message = 0;
	if (verdict == ROVE_BAD_RECEIVE)
		rove_fail(qp);
	return verdict;
}

enum rove_verdict rove_respond(struct rove_transport *qp,
			       const struct rove_packet *packet)
{
	enum rove_verdict verdict;

	if (unlikely(qp->responder.reports_first_request)) {
		qp->responder.reports_first_request = false;
		rove_host_event(qp, ROVE_EVENT_ESTABLISHED);
	}
	if (rove_is_reliable(qp->service))
		verdict = take_reliable(qp, packet);
	else
		verdict = take_unreliable(qp, packet);
	if (unlikely(verdict != ROVE_EXECUTED))
		count(qp, verdict);
	return verdict;
}

/* Returns false if the budget has run out. */
static bool send_responses(struct rove_transport *qp, u32 *spent)
{
	struct rove_packet packet;
	enum rove_result result;

	while (rove_next_response(qp, ROVE_BURST, &packet)) {
		if (*spent >= ROVE_BURST)
			return false;
		result = rove_host_transmit(qp, ROVE_RESPONDER, &packet);
		*spent += packet.span ?: 1;
		if (result != ROVE_DONE && packet.span)
			rove_response_sent(qp, &packet, ROVE_DONE);
		if (!rove_response_sent(qp, &packet, result))
			break;
	}
	return true;
}

/* One ACK can stand for all that is replayed. */
static bool owes_only_ack(const struct rove_responder *responder)
{
	return responder->syndrome == ROVE_SYNDROME_ACK &&
	       responder->answering == responder->answered;
}

bool rove_wake_responder(struct rove_transport *qp)
{
	u32 spent = 0;

	while (owes_only_ack(&qp->responder) || send_responses(qp, &spent)) {
		if (rove_replay(qp)) {
			if (spent++ >= ROVE_BURST)
				break;
			continue;
		}
		if (owes_only_ack(&qp->responder) &&
		    !send_responses(qp, &spent))
			break;
		return rove_has_failed(qp) && rove_flush_receives(qp);
	}
	return true;
}

bool rove_deliver_request(struct rove_transport *qp,
			  const struct rove_packet *packet)
{
	struct rove_responder *responder = &qp->responder;
	enum rove_verdict verdict = ROVE_MISSED;

	if (!rove_takes_requests(qp)) {
		rove_host_count(qp, ROVE_DROP_QP_STATE);
		return true;
	}

	if (likely(!responder->backlog.first))
		verdict = rove_respond(qp, packet);
	if (verdict != ROVE_MISSED)
		return verdict != ROVE_NOT_SENT;
	return rove_hold(qp, packet);
}
