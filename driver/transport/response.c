// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the requester makes of an ACK, a NAK, or the data that it asked for. */
#include "held.h"
#include "requester.h"

/* A fetch's answers have come as far as `end`. That counts once. */
static void note_answered(struct rove_requester *requester, u32 end)
{
	u64 *word = rove_fetch_word(requester, end - 1);
	const u64 bit = *word & 1ULL << (end - 1) % 64;

	*word ^= bit;
	if (bit && !rove_before(requester->next, end))
		requester->fetches--;
}

/*
 * A response implies that all before `psn` has arrived. Returns false if that
 * leaves a gap, which means that an answer to a READ or an atomic is missing.
 * A FLUSH's holds no data, and rxe would not repeat it.
 */
static bool acknowledge(struct rove_transport *qp, u32 psn)
{
	struct rove_requester *requester = &qp->requester;
	u32 index = requester->ring.index, reached = requester->unacked;

	while (rove_before(reached, psn)) {
		const struct rove_request *request =
			rove_request_at(requester, index++);

		if (unlikely(request->traits & ROVE_FETCH)) {
			if (!(request->traits & ROVE_PLACEMENT))
				break;
			note_answered(requester, rove_end_psn(request));
		}
		reached = rove_end_psn(request);
	}
	if (rove_before(psn, reached))
		reached = psn;
	rove_advance(qp, reached);
	if (likely(reached == psn))
		return true;

	if (!requester->lacks_answer || rove_before(requester->executed, psn))
		requester->executed = psn;
	requester->lacks_answer = true;
	return false;
}

static void take_refusal(struct rove_transport *qp, u32 psn, u8 syndrome)
{
	struct rove_request *request = rove_request_at(
		&qp->requester, rove_find_request(&qp->requester, psn));

	if (syndrome == ROVE_SYNDROME_INVALID)
		rove_fault(qp, request, ROVE_REM_INV_REQ_ERR,
			   "the peer found the request invalid");
	else if (syndrome == ROVE_SYNDROME_ACCESS)
		rove_fault(qp, request, ROVE_REM_ACCESS_ERR,
			   "the peer denied the access");
	else if (syndrome == ROVE_SYNDROME_OPERATION)
		rove_fault(qp, request, ROVE_REM_OP_ERR,
			   "the peer's receive failed");
	else
		rove_fault(qp, request, ROVE_BAD_RESP_ERR,
			   "a NAK has an unknown code");
}

static void take_nak(struct rove_transport *qp, u32 psn, u8 syndrome)
{
	const bool not_ready = (syndrome & ROVE_SYNDROME_KIND) ==
			       ROVE_SYNDROME_RNR;
	const bool in_turn = acknowledge(qp, psn);
	struct rove_requester *requester = &qp->requester;

	if (rove_has_failed(qp))
		return;
	if (!not_ready && syndrome != ROVE_SYNDROME_SEQUENCE) {
		take_refusal(qp, psn, syndrome);
		return;
	}
	if (!in_turn) {
		requester->later_syndrome = syndrome;
		requester->later_psn = psn;
	}
	if (not_ready && in_turn)
		rove_await_receiver(qp, syndrome & ROVE_SYNDROME_DETAIL);
	else
		rove_heed_loss(qp);
}

static bool answers(const struct rove_transport *qp,
		    const struct rove_packet *packet,
		    const struct rove_request *request, u32 done)
{
	if (packet->traits & ROVE_ATOMIC_DATA)
		return request->traits & ROVE_ATOMIC;
	return request->traits & (ROVE_READ | ROVE_PLACEMENT) &&
	       packet->span <= request->packets - done &&
	       packet->length == rove_bytes_in(qp, packet->span,
					       done << qp->mtu_shift,
					       request->length);
}

/* For the very packet that the oldest request waits for. */
static enum rove_result take_data(struct rove_transport *qp,
				  const struct rove_packet *packet)
{
	struct rove_requester *requester = &qp->requester;
	const u32 index = requester->ring.index;
	struct rove_request *request = rove_request_at(requester, index);
	const struct rove_buffer original = rove_bytes(&packet->operand);
	const u32 end = requester->unacked + packet->span;
	const u32 done = requester->unacked - request->first_psn;
	struct rove_buffer target;
	enum rove_result result;

	if (!answers(qp, packet, request, done)) {
		rove_fault(qp, request, ROVE_BAD_RESP_ERR,
			   "an answer does not fit the request or path_mtu");
		return ROVE_DONE;
	}

	target = rove_request_data(qp, index, done << qp->mtu_shift);
	if (packet->traits & ROVE_ATOMIC_DATA)
		result = rove_host_copy(&target, &original, ROVE_ATOMIC_SIZE);
	else
		result = rove_host_copy(&target, &packet->payload,
					packet->length);

	if (result == ROVE_TARGET_DENIED) {
		request->status = ROVE_LOC_PROT_ERR;
	} else if (result == ROVE_TARGET_MISSED) {
		/* We ask again once the memory is there, and spend no retry. */
		requester->heeded_loss = true;
		rove_rewind(qp);
	} else if (result == ROVE_DONE) {
		note_answered(requester, end);
		rove_advance(qp, end);
	} else {
		return result;
	}
	return ROVE_DONE;
}

static void take_early(struct rove_transport *qp,
		       const struct rove_packet *packet, u32 psn)
{
	struct rove_requester *requester = &qp->requester;

	if (requester->executed == psn)
		requester->executed++;
	if (rove_before(requester->unacked, requester->reread_end) &&
	    !rove_before(psn, requester->reread_end))
		rove_host_count(qp, ROVE_DROP_OUT_OF_SEQUENCE);
	else
		rove_hold_early(qp, &requester->early, packet, psn);
}

enum rove_result rove_take_response(struct rove_transport *qp,
				    const struct rove_packet *packet)
{
	struct rove_requester *requester = &qp->requester;
	const u32 psn = rove_widen_psn(packet->psn, requester->unacked);
	const u32 outstanding = requester->unsent - requester->unacked;
	const bool is_ack = packet->traits & ROVE_ACK;
	bool in_turn;

	if (rove_has_failed(qp) || psn - requester->unacked >= outstanding) {
		rove_host_count(qp, ROVE_DROP_STALE_RESPONSE);
		/* What we took for lost has arrived twice. */
		if (psn == requester->suspect_psn)
			requester->forbearance = ROVE_FORBEARANCE;
		return ROVE_DONE;
	}
	if (is_ack && packet->syndrome & ROVE_SYNDROME_KIND) {
		take_nak(qp, psn, packet->syndrome);
		return ROVE_DONE;
	}

	in_turn = acknowledge(qp, is_ack ? psn + 1 : psn);
	if (rove_has_failed(qp))
		return ROVE_DONE;
	if (likely(in_turn))
		return is_ack ? ROVE_DONE : take_data(qp, packet);

	if (!is_ack)
		take_early(qp, packet, psn);
	rove_heed_loss(qp);
	return ROVE_DONE;
}

static void end_gap(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;
	const u8 syndrome = requester->later_syndrome;

	requester->lacks_answer = false;
	requester->later_syndrome = 0;
	if (syndrome && requester->later_psn == requester->unacked)
		take_nak(qp, requester->later_psn, syndrome);
}

void rove_take_early_answers(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;
	struct rove_held *held;

	while (requester->lacks_answer && !rove_has_failed(qp)) {
		const bool is_whole =
			!rove_before(requester->unacked, requester->executed) ||
			acknowledge(qp, requester->executed);

		if (rove_has_failed(qp))
			return;
		held = rove_unlink_due(qp, &requester->early,
				       requester->unacked);
		if (!held) {
			if (is_whole)
				end_gap(qp);
			return;
		}
		take_data(qp, &held->packet);
		rove_free_held(qp, held);
	}
}
