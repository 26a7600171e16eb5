// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * What the responder owes, in the order in which it must leave: answers to
 * ROVE_FETCH requests, oldest first, and then one ACK or NAK for all the rest.
 */
#include "responder.h"

static struct rove_answer *answer_at(const struct rove_responder *responder,
				     u32 index)
{
	return &responder->answers[index & responder->answer_mask];
}

static void skip_sent_answers(struct rove_responder *responder)
{
	for (; responder->answering != responder->answered;
	     responder->answering++) {
		const struct rove_answer *answer =
			answer_at(responder, responder->answering);

		if (answer->next_psn != answer->stop_psn)
			break;
	}
}

/* The oldest answer must give way, which it can once it has been sent. */
bool rove_can_answer(const struct rove_responder *responder)
{
	return !answer_at(responder, responder->answered)->never_finished;
}

static struct ib_uverbs_sge range_to_read(const struct rove_packet *packet)
{
	return packet->traits & ROVE_READ ? packet->remote :
					    (struct ib_uverbs_sge){};
}

/* Returns the PSNs that the answer takes. */
u32 rove_owe_answer(struct rove_transport *qp, const struct rove_packet *packet,
		    u64 original)
{
	struct rove_responder *responder = &qp->responder;
	const u32 psn = responder->expected_psn;
	const struct ib_uverbs_sge range = range_to_read(packet);
	const u32 span = rove_packets_for(range.length, qp->mtu_shift);
	struct rove_answer *answer = answer_at(responder, responder->answered);

	*answer = (struct rove_answer){
		.range = range,
		.srq_number = packet->srq_number,
		.first_psn = psn,
		.end_psn = psn + span,
		.msn = responder->msn,
		.start_psn = psn,
		.next_psn = psn,
		.stop_psn = psn + span,
		.is_atomic = packet->traits & ROVE_ATOMIC,
		.never_finished = true,
	};
	if (answer->is_atomic)
		answer->original = original;

	if (responder->answered++ - responder->answering >
	    responder->answer_mask) {
		responder->answering++;
		skip_sent_answers(responder);
	}
	return span;
}

/* Only a READ is done anew, from `psn` on. An atomic gets its old result. */
static bool restart(struct rove_transport *qp, struct rove_answer *answer,
		    const struct rove_packet *packet, u32 psn)
{
	const struct ib_uverbs_sge range = range_to_read(packet);
	const u32 span = rove_packets_for(range.length, qp->mtu_shift);

	if (answer->is_atomic != !!(packet->traits & ROVE_ATOMIC) ||
	    span > answer->end_psn - psn)
		return false;

	/* The sender still needs what has not yet left. */
	if (answer->next_psn != answer->stop_psn &&
	    rove_before(psn + span, answer->stop_psn) &&
	    !rove_before(psn, answer->start_psn)) {
		const u32 skip = (psn - answer->start_psn) << qp->mtu_shift;

		answer->range.addr += skip;
		answer->range.length -= skip;
	} else {
		if (!answer->is_atomic)
			answer->range = range;
		answer->srq_number = packet->srq_number;
		answer->stop_psn = psn + span;
	}
	answer->start_psn = answer->next_psn = psn;
	return true;
}

void rove_repeat_answer(struct rove_transport *qp,
			const struct rove_packet *packet, u32 psn)
{
	struct rove_responder *responder = &qp->responder;
	u32 age;

	if (!(packet->traits & responder->allowed))
		return;

	for (age = 1; age <= responder->answer_mask + 1; age++) {
		const u32 index = responder->answered - age;
		struct rove_answer *answer = answer_at(responder, index);

		if (psn - answer->first_psn >=
		    answer->end_psn - answer->first_psn)
			continue;
		if (restart(qp, answer, packet, psn) &&
		    age > responder->answered - responder->answering)
			responder->answering = index;
		return;
	}
}

static void describe_answer(struct rove_transport *qp,
			    const struct rove_answer *answer, u32 most_psns,
			    struct rove_packet *packet)
{
	const u32 done = answer->next_psn - answer->start_psn;
	const u32 left = answer->stop_psn - answer->next_psn;
	const u32 offset = done << qp->mtu_shift;

	packet->psn = answer->next_psn;
	packet->msn = answer->msn;
	packet->syndrome = ROVE_SYNDROME_ACK;
	if (answer->is_atomic) {
		packet->traits = ROVE_ATOMIC_DATA | ROVE_ONLY;
		packet->operand = answer->original;
		return;
	}

	/* If the SRQ has gone, the access is denied. */
	if (unlikely(qp->service == ROVE_XRC))
		rove_host_use_keys_of(qp, answer->srq_number);
	packet->span = min(left, most_psns);
	packet->traits = ROVE_READ_DATA | (done ? 0 : ROVE_FIRST) |
			 (packet->span == left ? ROVE_LAST : 0);
	packet->length =
		rove_bytes_in(qp, packet->span, offset, answer->range.length);
	packet->payload =
		rove_list(qp, ROVE_USE_REMOTE_READ, &answer->range, 1, offset);
}

bool rove_next_response(struct rove_transport *qp, u32 most_psns,
			struct rove_packet *packet)
{
	const struct rove_responder *responder = &qp->responder;
	const bool is_ack = responder->syndrome == ROVE_SYNDROME_ACK;

	if (!rove_owes_response(responder))
		return false;
	/* If the QP failed over this very request, the sender is still told. */
	if (rove_has_failed(qp) && !rove_is_refusing(responder))
		return false;

	*packet = (struct rove_packet){
		.traits = ROVE_ACK | ROVE_ONLY,
		.service = qp->service,
		.syndrome = responder->syndrome,
		.qp_number = qp->peer_number,
		.psn = is_ack ? responder->ack_psn : responder->expected_psn,
		.span = 1,
		.msn = responder->msn,
	};
	if (responder->answering != responder->answered && !rove_has_failed(qp))
		describe_answer(qp, answer_at(responder, responder->answering),
				most_psns, packet);
	return true;
}

static void ack_sent(struct rove_transport *qp)
{
	struct rove_responder *responder = &qp->responder;
	const u8 syndrome = responder->syndrome;
	const bool fails = rove_is_refusing(responder) && !rove_has_failed(qp);

	responder->syndrome = 0;
	if (likely(!fails))
		return;

	rove_fail(qp);
	if (!responder->error_is_reported)
		rove_host_event(qp, syndrome == ROVE_SYNDROME_ACCESS ?
					    ROVE_EVENT_ACCESS_VIOLATION :
					    ROVE_EVENT_INVALID_REQUEST);
}

/*
 * The key has gone since the READ was accepted. If this is a repetition, the
 * sender may have long had its data, and so that is no error.
 */
static void answer_denied(struct rove_transport *qp, struct rove_answer *answer)
{
	struct rove_responder *responder = &qp->responder;

	if (answer->never_finished) {
		rove_host_count(qp, ROVE_ACCESS_VIOLATIONS);
		responder->expected_psn = answer->next_psn;
		responder->syndrome = ROVE_SYNDROME_ACCESS;
		responder->answering = responder->answered;
	}
	answer->next_psn = answer->stop_psn;
}

bool rove_response_sent(struct rove_transport *qp,
			const struct rove_packet *packet,
			enum rove_result result)
{
	struct rove_responder *responder = &qp->responder;
	struct rove_answer *answer;

	if (result == ROVE_BUSY || result == ROVE_SOURCE_MISSED)
		return false;
	if (packet->traits & ROVE_ACK) {
		ack_sent(qp);
		return true;
	}

	answer = answer_at(responder, responder->answering);
	if (result == ROVE_DONE)
		answer->next_psn += packet->span;
	else
		answer_denied(qp, answer);
	if (answer->next_psn == answer->stop_psn)
		answer->never_finished = false;
	skip_sent_answers(responder);
	return true;
}
