// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Carries out a request whose turn it is. */
#include "responder.h"

static enum rove_verdict verdict_on(enum rove_result result)
{
	switch (result) {
	case ROVE_DONE:
		return ROVE_EXECUTED;
	case ROVE_TARGET_MISSED:
		return ROVE_MISSED;
	case ROVE_TARGET_DENIED:
		return ROVE_FORBIDDEN;
	default:
		return ROVE_NOT_SENT;
	}
}

static bool is_forbidden(struct rove_transport *qp, enum rove_use use,
			 const struct ib_uverbs_sge *range)
{
	const struct rove_buffer buffer = rove_list(qp, use, range, 1, 0);

	return !rove_host_allows(&buffer, range->length);
}

static enum rove_verdict receive_at(struct rove_transport *qp, u32 offset,
				    const struct rove_buffer *source,
				    u32 length)
{
	const struct rove_receive *receive = &qp->responder.receive;
	const struct rove_buffer target = rove_list(
		qp, ROVE_USE_RECEIVE, receive->list, receive->num_sge, offset);
	enum rove_result result;

	if (receive->is_malformed) {
		rove_host_blame(qp, "the receive is malformed");
		rove_fail_receive(qp, ROVE_LOC_QP_OP_ERR);
		return ROVE_BAD_RECEIVE;
	}
	if ((u64)offset + length > receive->length) {
		rove_fail_receive(qp, ROVE_LOC_LEN_ERR);
		return rove_invalid(qp, "the receive is too short");
	}
	result = rove_host_copy(&target, source, length);
	if (result == ROVE_TARGET_DENIED) {
		rove_fail_receive(qp, ROVE_LOC_PROT_ERR);
		return ROVE_BAD_RECEIVE;
	}
	return verdict_on(result);
}

/* They keep the peer patient. */
static enum rove_verdict await_answers(struct rove_transport *qp)
{
	qp->responder.patience_ends = 0;
	return ROVE_MISSED;
}

static enum rove_verdict invalidate(struct rove_transport *qp, u32 key)
{
	/* An earlier READ may need the key. */
	if (qp->responder.answering != qp->responder.answered)
		return await_answers(qp);
	if (rove_host_invalidate(qp, ROVE_RESPONDER, key))
		return ROVE_EXECUTED;
	rove_fail_receive(qp, ROVE_LOC_ACCESS_ERR);
	return ROVE_FORBIDDEN;
}

static enum rove_verdict take_send(struct rove_transport *qp,
				   const struct rove_packet *packet, u32 offset)
{
	enum rove_verdict verdict;
	struct rove_buffer grh;

	if (!rove_claim_receive(qp))
		return ROVE_NO_RECEIVE;
	verdict = receive_at(qp, offset, &packet->payload, packet->length);
	if (verdict != ROVE_EXECUTED)
		return verdict;
	if (packet->traits & ROVE_INVALIDATE)
		return invalidate(qp, packet->invalidate_key);
	if (qp->service != ROVE_UD)
		return verdict;
	grh = rove_bytes(packet->origin->grh);
	return receive_at(qp, 0, &grh, ROVE_GRH_SIZE);
}

static enum rove_verdict take_write(struct rove_transport *qp,
				    const struct rove_packet *packet,
				    u32 offset)
{
	struct ib_uverbs_sge *range = &qp->responder.write_range;
	const struct rove_buffer target =
		rove_list(qp, ROVE_USE_REMOTE_WRITE, range, 1, offset);
	const bool is_last = packet->traits & ROVE_LAST;
	enum rove_result result;

	if (packet->traits & ROVE_FIRST)
		*range = packet->remote;
	if (range->length > ROVE_MAX_MESSAGE ||
	    (is_last ? packet->length != range->length - offset :
		       packet->length >= range->length - offset))
		return rove_invalid(qp,
				    "a WRITE's data does not fit its length");

	/* No byte moves unless all of them may. */
	if (packet->traits & ROVE_FIRST && !is_last &&
	    is_forbidden(qp, ROVE_USE_REMOTE_WRITE, range))
		return ROVE_FORBIDDEN;
	if (packet->traits & ROVE_IMMEDIATE && !rove_claim_receive(qp))
		return ROVE_NO_RECEIVE;

	result = rove_host_copy(&target, &packet->payload, packet->length);
	if (result == ROVE_TARGET_DENIED && packet->traits & ROVE_IMMEDIATE &&
	    rove_is_reliable(qp->service))
		rove_fail_receive(qp, ROVE_LOC_ACCESS_ERR);
	return verdict_on(result);
}

/* All packets but a message's last are full, and only an only one is empty. */
static bool has_right_length(const struct rove_transport *qp,
			     const struct rove_packet *packet)
{
	if (!(packet->traits & ROVE_LAST))
		return packet->length == packet->span << qp->mtu_shift;
	return (packet->length || packet->traits & ROVE_FIRST) &&
	       packet->span == rove_packets_for(packet->length, qp->mtu_shift);
}

static enum rove_verdict take_data(struct rove_transport *qp,
				   const struct rove_packet *packet)
{
	struct rove_responder *responder = &qp->responder;
	const u32 traits = packet->traits;
	u32 offset = responder->offset;
	enum rove_verdict verdict;

	if (!has_right_length(qp, packet))
		return rove_invalid(qp, "a packet does not fit path_mtu");
	if (traits & ROVE_FIRST)
		offset = qp->service == ROVE_UD ? ROVE_GRH_SIZE : 0;

	if (traits & ROVE_SEND)
		verdict = take_send(qp, packet, offset);
	else
		verdict = take_write(qp, packet, offset);
	if (verdict != ROVE_EXECUTED)
		return verdict;

	responder->offset = offset + packet->length;
	if (traits & ROVE_LAST) {
		if (traits & (ROVE_SEND | ROVE_IMMEDIATE) &&
		    !rove_finish_receive(qp, packet, responder->offset))
			return ROVE_BAD_RECEIVE;
		responder->message = 0;
		responder->msn++;
	} else {
		responder->message = traits & (ROVE_SEND | ROVE_WRITE);
	}
	responder->expected_psn += packet->span;
	return ROVE_EXECUTED;
}

/*
 * Once the answer has begun, no NAK can make the peer wait, and Linux 6.1's rxe
 * takes any NAK for success. So we look for the memory now.
 */
static enum rove_verdict admit_read(struct rove_transport *qp,
				    const struct ib_uverbs_sge *range)
{
	const struct rove_buffer source =
		rove_list(qp, ROVE_USE_REMOTE_READ, range, 1, 0);
	const u32 ahead = min(range->length, ROVE_LOOKAHEAD);
	enum rove_result result;

	if (range->length > ROVE_MAX_MESSAGE)
		return rove_invalid(qp, "a READ is too long");
	if (range->length > ahead &&
	    is_forbidden(qp, ROVE_USE_REMOTE_READ, range))
		return ROVE_FORBIDDEN;

	result = rove_host_check(&source, ahead);
	if (result == ROVE_SOURCE_MISSED)
		return ROVE_MISSED;
	return result == ROVE_DONE ? ROVE_EXECUTED : ROVE_FORBIDDEN;
}

static enum rove_verdict take_word(struct rove_transport *qp,
				   const struct rove_packet *packet,
				   u64 *original)
{
	const enum rove_use use = packet->traits & ROVE_ATOMIC ?
					  ROVE_USE_REMOTE_ATOMIC :
					  ROVE_USE_REMOTE_WRITE;
	const struct rove_buffer target =
		rove_list(qp, use, &packet->remote, 1, 0);

	if (packet->remote.length != ROVE_ATOMIC_SIZE)
		return rove_invalid(qp, "an ATOMIC WRITE is not of one word");
	if (packet->remote.addr % ROVE_ATOMIC_SIZE)
		return rove_invalid(qp, "an atomic is not aligned");
	return verdict_on(rove_host_atomic(&target, packet, original));
}

static enum rove_verdict take_fetch(struct rove_transport *qp,
				    const struct rove_packet *packet)
{
	struct rove_responder *responder = &qp->responder;
	enum rove_verdict verdict;
	u64 original = 0;

	/* rxe does not count its FLUSHes, and they may have taken all room. */
	if (packet->traits & ROVE_FLUSH)
		responder->peer_flushes = true;
	if (!rove_can_answer(responder)) {
		if (responder->peer_flushes)
			return await_answers(qp);
		return rove_invalid(qp, "the peer exceeds max_dest_rd_atomic");
	}
	if (packet->traits & ROVE_READ)
		verdict = admit_read(qp, &packet->remote);
	else if (packet->traits & ROVE_FLUSH)
		verdict = rove_execute_flush(qp, packet);
	else
		verdict = take_word(qp, packet, &original);
	if (verdict != ROVE_EXECUTED)
		return verdict;

	qp->responder.msn++;
	qp->responder.expected_psn += rove_owe_answer(qp, packet, original);
	return ROVE_EXECUTED;
}

enum rove_verdict rove_execute(struct rove_transport *qp,
			       const struct rove_packet *packet)
{
	const struct rove_responder *responder = &qp->responder;
	const u32 traits = packet->traits;

	if (!(traits & (responder->allowed | ROVE_SEND)))
		return rove_invalid(
			qp, "qp_access_flags or max_dest_rd_atomic forbids it");
	if (traits & ROVE_FIRST ? responder->message :
				  !(traits & responder->message))
		return rove_invalid(qp, "an opcode is out of sequence");
	if (unlikely(qp->service == ROVE_XRC) &&
	    rove_choose_srq(qp, packet) != ROVE_EXECUTED)
		return ROVE_INVALID;
	if (traits & ROVE_FETCH)
		return take_fetch(qp, packet);
	return take_data(qp, packet);
}
