// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sends as many of the requests' packets as the peer may be sent. */
#include "requester.h"

#define LEAST_UNPOLLED 4U

/* Half of the window, so that its other half is still under way. */
static u32 stride(const struct rove_requester *requester)
{
	return min(requester->pace.window / 2, ROVE_BURST);
}

static bool must_wait(const struct rove_requester *requester,
		      const struct rove_request *request)
{
	const u32 under_way = requester->next - requester->unacked;

	/* So that one which is flushed has had no effect. */
	if (!request->packets)
		return requester->sending != requester->ring.index &&
		       !(request->flags & ROVE_SEND_UNORDERED);
	if (!under_way)
		return false;
	if (request->flags & ROVE_SEND_FENCE && requester->fetches &&
	    requester->next == request->first_psn)
		return true;
	/* As on common cards, a limit of none allows one. */
	if (request->traits & ROVE_FETCH && requester->fetches &&
	    requester->fetches >= requester->max_fetches)
		return true;
	return under_way + rove_next_span(requester, stride(requester)) >
	       requester->pace.window;
}

static bool is_stopped(const struct rove_transport *qp)
{
	return rove_has_failed(qp) || qp->requester.phase == ROVE_HALTED;
}

static struct rove_request *request_to_send(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;
	struct rove_request *request;

	if (is_stopped(qp) || requester->awaits_receiver)
		return NULL;
	if (requester->sending == requester->loaded) {
		if (requester->phase != ROVE_SENDING ||
		    rove_ring_waiting(&requester->ring) <=
			    requester->loaded - requester->ring.index)
			return NULL;
		rove_load_request(qp);
	}
	request = rove_request_at(requester, requester->sending);
	return request->status || must_wait(requester, request) ? NULL :
								  request;
}

/* A program that is behind with its completions cannot miss the next few. */
static bool can_wait(struct rove_transport *qp)
{
	const struct rove_requester *requester = &qp->requester;
	const u64 wait = rove_probe_wait_ns(&requester->pace);

	/* If the program never polls, a probe asks, well before the timeout. */
	return requester->is_patient && requester->timeout && wait &&
	       wait < rove_timeout_ns(requester->timeout) / 2 &&
	       rove_host_unpolled(qp) > requester->unasked + LEAST_UNPOLLED;
}

/* The ACK of a later request will do, if one is likely and has room. */
static bool may_save_ack(struct rove_transport *qp,
			 const struct rove_packet *packet)
{
	struct rove_requester *requester = &qp->requester;
	const u32 end = packet->psn + packet->span;

	if (!(packet->traits & ROVE_LAST) || packet->psn != requester->unsent ||
	    requester->unasked + packet->span >=
		    min_t(u32, stride(requester), ROVE_ACK_INTERVAL) ||
	    end - requester->unacked + stride(requester) >
		    requester->pace.window)
		return false;
	if (rove_ring_waiting(&requester->ring) >
	    requester->sending + 1 - requester->ring.index)
		return true;
	requester->is_patient = can_wait(qp);
	return requester->is_patient;
}

/* The request that was to ask for the ACK does not follow after all. */
static void ask_for_ack(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;

	if (requester->is_patient && requester->phase == ROVE_SENDING &&
	    requester->sending == requester->loaded)
		return;
	if (requester->next == requester->unacked || rove_repeat_newest(qp))
		requester->unasked = 0;
}

static enum rove_result send_on_wire(struct rove_transport *qp,
				     struct rove_packet *packet)
{
	struct rove_requester *requester = &qp->requester;
	enum rove_result result;

	rove_describe_packet(qp, requester->sending, requester->next,
			     rove_next_span(requester, stride(requester)),
			     packet);
	if (packet->traits & ROVE_FETCH) {
		result = rove_check_packet(packet);
		if (result != ROVE_DONE)
			return result;
	} else if (packet->wants_ack && may_save_ack(qp, packet)) {
		packet->wants_ack = false;
	}

	result = rove_host_transmit(qp, ROVE_REQUESTER, packet);
	if (!packet->span)
		return result;
	if (rove_is_reliable(qp->service) && result != ROVE_DONE)
		requester->unasked = ROVE_ACK_INTERVAL;
	else if (rove_is_reliable(qp->service) && !packet->wants_ack)
		requester->unasked += packet->span;
	else
		requester->unasked = 0;
	rove_packet_sent(qp, packet);
	return result;
}

static void take_failure(struct rove_transport *qp,
			 struct rove_request *request, enum rove_result result)
{
	if (result == ROVE_SOURCE_DENIED)
		request->status = ROVE_LOC_PROT_ERR;
	else if (result == ROVE_BAD_ADDRESS)
		rove_fault(qp, request, ROVE_LOC_QP_OP_ERR,
			   "the address handle is not of this PD");
	else if (result == ROVE_TOO_LONG)
		rove_fault(qp, request, ROVE_LOC_LEN_ERR,
			   "a datagram exceeds the port's MTU");
}

/* Returns true if it has spent its budget. */
static bool send_burst(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;
	enum rove_result result = ROVE_DONE;
	struct rove_request *request;
	struct rove_packet packet;
	u32 spent = 0;

	if (unlikely(requester->repair.is_on) && !is_stopped(qp) &&
	    !rove_send_repairs(qp, &spent))
		return spent >= ROVE_BURST;

	while ((request = request_to_send(qp))) {
		if (spent >= ROVE_BURST)
			return true;
		if (unlikely(!request->packets)) {
			rove_run_locally(qp);
			spent++;
			continue;
		}
		if (!rove_send_directly(qp, &packet, &result))
			result = send_on_wire(qp, &packet);
		requester->awaits_memory = result == ROVE_SOURCE_MISSED;
		if (unlikely(result != ROVE_DONE)) {
			take_failure(qp, request, result);
			break;
		}
		spent += packet.span;
	}

	if (unlikely(requester->unasked) && result != ROVE_BUSY &&
	    !is_stopped(qp))
		ask_for_ack(qp);
	return false;
}

bool rove_run_requester(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;
	const u32 unsent = requester->unsent;
	const bool spent = send_burst(qp);

	if (requester->ring.index != requester->loaded)
		rove_retire(qp);
	if (unlikely(is_stopped(qp)))
		return rove_flush_requests(qp);
	if (unlikely(requester->phase == ROVE_DRAINING) &&
	    requester->ring.index == requester->loaded) {
		requester->phase = ROVE_DRAINED;
		if (requester->reports_drain)
			rove_host_event(qp, ROVE_EVENT_DRAINED);
	}
	rove_set_deadline(qp, requester->unsent != unsent);
	return spent;
}

bool rove_wake_requester(struct rove_transport *qp)
{
	if (!is_stopped(qp))
		rove_check_deadline(qp);
	return rove_run_requester(qp);
}

void rove_deliver_response(struct rove_transport *qp,
			   const struct rove_packet *packet)
{
	if (is_stopped(qp) || qp->requester.phase == ROVE_CLOSED) {
		rove_host_count(qp, ROVE_DROP_QP_STATE);
		return;
	}
	rove_take_response(qp, packet);
	if (unlikely(qp->requester.lacks_answer))
		rove_take_early_answers(qp);
	rove_retire(qp);
}
