// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The direct path. The requester hands the peer's responder what the wire would
 * have carried in up to ROVE_BURST packets, as one, with the payload still in
 * the sender's memory. The responses come back the same way. So the checks,
 * PSNs and completions are the wire's, and the two paths can take turns.
 */
#include "requester.h"
#include "responder.h"

/* Anything unusual goes over the wire, which has the rules for it. */
static bool is_in_step(const struct rove_transport *qp,
		       const struct rove_transport *peer)
{
	const struct rove_responder *responder = &peer->responder;

	if (!responder->is_open || rove_has_failed(peer) ||
	    responder->backlog.first || responder->early.first ||
	    peer->service != qp->service)
		return false;
	return qp->service == ROVE_UC ||
	       (peer->peer_number == qp->number &&
		!rove_owes_response(responder) &&
		!((responder->expected_psn ^ qp->requester.next) &
		  ROVE_24_BITS));
}

/* Our queue is the peer's backlog, and no ACK timer limits its patience. */
static void await_memory(struct rove_transport *qp, struct rove_responder *peer,
			 bool was_waiting)
{
	peer->direct_sender = qp->number;
	if (!was_waiting)
		peer->patience_ends =
			rove_host_now() + ROVE_LONGEST_PATIENCE_NS;
	rove_host_wake_at(qp, ROVE_REQUESTER, peer->patience_ends);
}

static noinline void take_responses(struct rove_transport *qp,
				    struct rove_transport *peer)
{
	struct rove_packet response;
	enum rove_result result;

	while (rove_next_response(peer, ROVE_BURST, &response)) {
		result = rove_take_response(qp, &response);
		/* Now, since a QP that is its own peer fails in the next call. */
		rove_retire(qp);
		if (!rove_response_sent(peer, &response, result))
			break;
	}
}

/* For a short RC WRITE to a responder at rest, only the keys have a say. */
static bool write_at_once(struct rove_transport *qp,
			  struct rove_transport *peer)
{
	struct rove_requester *requester = &qp->requester;
	struct rove_responder *responder = &peer->responder;
	const struct rove_request *request =
		rove_request_at(requester, requester->sending);
	struct rove_buffer source, target;
	struct ib_uverbs_sge range;

	if (request->traits != ROVE_WRITE || request->packets != 1 ||
	    requester->sending != requester->ring.index ||
	    request->length > 1U << peer->mtu_shift || qp->service != ROVE_RC ||
	    !(responder->allowed & ROVE_WRITE) || !rove_is_at_rest(responder))
		return false;

	range = (struct ib_uverbs_sge){ request->address, request->length,
					request->rkey };
	source = rove_request_data(qp, requester->sending, 0);
	target = rove_list(peer, ROVE_USE_REMOTE_WRITE, &range, 1, 0);
	if (!rove_host_copy_at_once(&target, &source, range.length))
		return false;

	responder->expected_psn++;
	responder->msn++;
	rove_host_count(qp, ROVE_DIRECT_TRANSFERS);
	rove_pass(requester, 1);
	/* The link had no part in it, so the pace learns nothing. */
	requester->unacked = requester->pace.recovery_end = requester->next;
	rove_note_progress(requester);
	rove_finish_oldest(qp);
	return true;
}

static enum rove_result exchange(struct rove_transport *qp,
				 struct rove_transport *peer,
				 struct rove_packet *packet)
{
	const struct rove_requester *requester = &qp->requester;
	const bool was_waiting = peer->responder.patience_ends;
	enum rove_verdict verdict;
	enum rove_result result;

	packet->span = 1;
	if (write_at_once(qp, peer))
		return ROVE_DONE;
	rove_describe_packet(qp, requester->sending, requester->next,
			     rove_next_span(requester, ROVE_BURST), packet);

	/* As on the wire, the peer learns nothing of a request that fails. */
	result = rove_check_packet(packet);
	if (result != ROVE_DONE)
		return result;
	verdict = rove_respond(peer, packet);
	/* The memory has gone since then. The next attempt finds out how. */
	if (verdict == ROVE_NOT_SENT)
		return ROVE_DONE;
	if (verdict == ROVE_MISSED) {
		await_memory(qp, &peer->responder, was_waiting);
		return ROVE_TARGET_MISSED;
	}

	rove_host_count(qp, ROVE_DIRECT_TRANSFERS);
	rove_packet_sent(qp, packet);
	/* The usual response would say just that all has arrived. */
	if (likely(peer->responder.syndrome == ROVE_SYNDROME_ACK)) {
		peer->responder.syndrome = 0;
		rove_advance(qp, requester->next);
	} else {
		take_responses(qp, peer);
	}
	return ROVE_DONE;
}

bool rove_send_directly(struct rove_transport *qp, struct rove_packet *packet,
			enum rove_result *result)
{
	struct rove_transport *peer;
	bool in_step;

	if (qp->requester.next != qp->requester.unacked)
		return false;
	peer = rove_host_lock_peer(qp);
	if (!peer)
		return false;

	in_step = is_in_step(qp, peer);
	if (in_step)
		*result = exchange(qp, peer, packet);
	rove_host_unlock_peer(peer);
	return in_step;
}
