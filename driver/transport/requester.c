// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Cuts requests into packets, and sends as many as the peer may be sent. */
#include "requester.h"

/* The PSNs that may be unacknowledged. */
#define WINDOW (2 * ROVE_BURST)
/* Within a long message, so that the window opens before it is full. */
#define ACK_INTERVAL 16

/*
 * Nothing paces the answer to a READ. So a long one becomes several requests,
 * always cut at the same places, and the window paces those.
 */
static u32 read_span(const struct rove_request *request, u32 done)
{
	return min(request->packets - done, ROVE_BURST - done % ROVE_BURST);
}

static void describe_target(const struct rove_transport *qp,
			    const struct rove_request *request,
			    struct rove_packet *packet)
{
	if (qp->service == ROVE_UD) {
		packet->qp_number = request->qp_number;
		packet->qkey = request->qkey;
		packet->source_qp = qp->number;
		packet->ah_index = request->ah_index;
		return;
	}
	packet->qp_number = qp->peer_number;
	packet->remote = (struct ib_uverbs_sge){ .addr = request->address,
						 .length = request->length,
						 .lkey = request->rkey };
	packet->operand = request->operand;
	packet->compare = request->compare;
}

void rove_next_packet(struct rove_transport *qp, u32 most_psns,
		      struct rove_packet *packet)
{
	const struct rove_requester *requester = &qp->requester;
	const struct rove_request *request =
		rove_request_at(requester, requester->sending);
	const u32 psn = requester->next, done = psn - request->first_psn;
	const u32 offset = done << qp->mtu_shift;
	u32 traits = request->traits;

	packet->service = qp->service;
	packet->psn = psn;
	packet->immediate = request->immediate;
	packet->payload = rove_request_data(qp, requester->sending, offset);
	describe_target(qp, request, packet);

	if (traits & ROVE_FETCH) {
		packet->span = read_span(request, done);
		packet->remote.addr += offset;
		packet->remote.length = rove_bytes_in(qp, packet->span, offset,
						      request->length);
		packet->length = 0;
		traits |= ROVE_ONLY;
	} else {
		packet->span = min(request->packets - done, most_psns);
		packet->length = rove_bytes_in(qp, packet->span, offset,
					       request->length);
		if (!done)
			traits |= ROVE_FIRST;
		if (done + packet->span == request->packets)
			traits |= ROVE_LAST;
		else
			traits &= ~(ROVE_IMMEDIATE | ROVE_INVALIDATE);
	}

	packet->traits = traits;
	packet->solicited = request->flags & ROVE_SEND_SOLICITED &&
			    traits & ROVE_LAST &&
			    traits & (ROVE_SEND | ROVE_IMMEDIATE);
	/* The first packet of a retry asks too, so that any progress counts. */
	packet->wants_ack =
		qp->service == ROVE_RC &&
		(traits & ROVE_LAST || (psn + 1) % ACK_INTERVAL == 0 ||
		 (psn == requester->unacked && psn != requester->unsent));
}

/* Whether our own memory is ready for the packet, or for its answer. */
enum rove_result rove_check_next(struct rove_transport *qp,
				 const struct rove_packet *packet)
{
	const bool fetches = packet->traits & ROVE_FETCH;

	return rove_host_check(&packet->payload, fetches ?
							 packet->remote.length :
							 packet->length);
}

void rove_packet_sent(struct rove_transport *qp,
		      const struct rove_packet *packet)
{
	struct rove_requester *requester = &qp->requester;

	requester->next += packet->span;
	if (rove_before(requester->unsent, requester->next))
		requester->unsent = requester->next;
	if (packet->traits & ROVE_FETCH)
		requester->fetches++;
	if (requester->next ==
	    rove_end_psn(rove_request_at(requester, requester->sending)))
		requester->sending++;
	if (qp->service != ROVE_RC)
		rove_advance(qp, requester->next);
}

static bool must_wait(const struct rove_requester *requester,
		      const struct rove_request *request)
{
	const u32 done = requester->next - request->first_psn;
	u32 span = 1;

	/* So that one which is flushed has had no effect. */
	if (request->traits & ROVE_LOCAL)
		return requester->sending != requester->ring.index;
	if (request->flags & ROVE_SEND_FENCE && !done && requester->fetches)
		return true;
	if (request->traits & ROVE_FETCH) {
		/* As on common cards, a limit of none allows one. */
		if (requester->fetches &&
		    requester->fetches >= requester->max_fetches)
			return true;
		span = read_span(request, done);
	}
	return requester->next + span - requester->unacked > WINDOW;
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

static enum rove_result send_on_wire(struct rove_transport *qp,
				     struct rove_packet *packet)
{
	enum rove_result result = ROVE_DONE;

	rove_next_packet(qp, 1, packet);
	if (packet->traits & ROVE_FETCH)
		result = rove_check_next(qp, packet);
	if (result == ROVE_DONE)
		result = rove_host_transmit(qp, ROVE_REQUESTER, packet);
	if (result == ROVE_DONE)
		rove_packet_sent(qp, packet);
	return result;
}

static enum rove_status status_after(enum rove_result result)
{
	switch (result) {
	case ROVE_SOURCE_DENIED:
		return ROVE_LOC_PROT_ERR;
	case ROVE_BAD_ADDRESS:
		return ROVE_LOC_QP_OP_ERR;
	case ROVE_TOO_LONG:
		return ROVE_LOC_LEN_ERR;
	default:
		return ROVE_SUCCESS;
	}
}

static bool send_burst(struct rove_transport *qp)
{
	struct rove_request *request;
	struct rove_packet packet;
	enum rove_result result;
	u32 spent = 0;

	while ((request = request_to_send(qp))) {
		if (spent >= ROVE_BURST)
			return true;
		if (unlikely(request->traits & ROVE_LOCAL)) {
			rove_run_locally(qp);
			spent++;
			continue;
		}
		if (!rove_send_directly(qp, &packet, &result))
			result = send_on_wire(qp, &packet);
		qp->requester.awaits_memory = result == ROVE_SOURCE_MISSED;
		if (unlikely(result != ROVE_DONE)) {
			request->status = status_after(result);
			break;
		}
		spent += packet.span;
	}
	return false;
}

bool rove_run_requester(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;
	const bool spent = send_burst(qp);

	rove_retire(qp);
	if (unlikely(is_stopped(qp)))
		return rove_flush_requests(qp);
	if (requester->phase == ROVE_DRAINING &&
	    requester->ring.index == requester->loaded) {
		requester->phase = ROVE_DRAINED;
		if (requester->reports_drain)
			rove_host_event(qp, ROVE_EVENT_DRAINED);
	}
	rove_set_deadline(qp);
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
	if (rove_run_requester(qp))
		rove_host_wake(qp, ROVE_REQUESTER);
}
