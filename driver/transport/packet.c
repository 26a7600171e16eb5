// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Cuts requests into packets. Nothing paces the answer to a READ, so a long one
 * becomes several requests, and the window paces those. Each must end at the
 * same place whenever it is sent.
 */
#include "requester.h"

u32 rove_find_request(const struct rove_requester *requester, u32 psn)
{
	u32 index = requester->ring.index;

	while (!rove_before(psn,
			    rove_end_psn(rove_request_at(requester, index))))
		index++;
	return index;
}

u32 rove_rest_of_fetch(const struct rove_requester *requester, u32 psn)
{
	u32 rest;

	for (rest = 1; rest < ROVE_BURST; rest++, psn++)
		if (requester->fetch_ends[psn % ROVE_WINDOW / 64] >> psn % 64 &
		    1)
			break;
	return rest;
}

u32 rove_next_span(const struct rove_requester *requester, u32 most)
{
	const struct rove_request *request =
		rove_request_at(requester, requester->sending);

	if (unlikely(requester->next != requester->unsent) &&
	    request->traits & ROVE_FETCH)
		return rove_rest_of_fetch(requester, requester->next);
	return min(rove_end_psn(request) - requester->next, most);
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
	packet->srq_number = request->srq_number;
}

void rove_describe_packet(struct rove_transport *qp, u32 index, u32 psn,
			  u32 span, struct rove_packet *packet)
{
	const struct rove_request *request =
		rove_request_at(&qp->requester, index);
	const u32 done = psn - request->first_psn;
	const u32 offset = done << qp->mtu_shift;
	u32 traits = request->traits;

	packet->service = qp->service;
	packet->psn = psn;
	packet->span = span;
	packet->length = rove_bytes_in(qp, span, offset, request->length);
	packet->immediate = request->immediate;
	packet->payload = rove_request_data(qp, index, offset);
	describe_target(qp, request, packet);

	if (traits & ROVE_FETCH) {
		packet->remote.addr += offset;
		packet->remote.length = traits & ROVE_PLACEMENT ?
						request->extent :
						packet->length;
		packet->length = 0;
		traits |= ROVE_ONLY;
	} else {
		if (!done)
			traits |= ROVE_FIRST;
		if (done + span == request->packets)
			traits |= ROVE_LAST;
		else
			traits &= ~(ROVE_IMMEDIATE | ROVE_INVALIDATE);
	}

	packet->traits = traits;
	packet->solicited = request->flags & ROVE_SEND_SOLICITED &&
			    traits & ROVE_LAST &&
			    traits & (ROVE_SEND | ROVE_IMMEDIATE);
	packet->wants_ack = rove_is_reliable(qp->service);
}

/* Whether our own memory is ready for the packet, or for its answer. */
enum rove_result rove_check_packet(const struct rove_packet *packet)
{
	const bool fetches = packet->traits & (ROVE_READ | ROVE_ATOMIC);

	return rove_host_check(&packet->payload, fetches ?
							 packet->remote.length :
							 packet->length);
}

void rove_packet_sent(struct rove_transport *qp,
		      const struct rove_packet *packet)
{
	struct rove_requester *requester = &qp->requester;
	const u32 last = requester->next + packet->span - 1;

	rove_pass(requester, packet->span);
	if (packet->traits & ROVE_FETCH) {
		requester->fetches++;
		*rove_fetch_word(requester, last) |= 1ULL << last % 64;
	}
	if (!rove_is_reliable(qp->service))
		rove_advance(qp, requester->next);
}
