// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A request that misses waits for its memory, and those after it wait in line.
 * The peer hears nothing of it, and spends no retry, until our patience ends.
 */
#include "responder.h"

/* Room for RC's window. UC and UD have none, and overrun any backlog. */
#define BACKLOG_SIZE (2U << 20)

/* 67 ms, which most programs choose. */
#define USUAL_TIMEOUT 14

/* As RNR timer codes: 20 ms, doubling up to 655 ms, which the wire calls 0. */
#define FIRST_PAUSE 22
#define LONGEST_PAUSE 32

struct rove_held {
	struct rove_held *next;
	struct rove_packet packet;
	struct rove_origin origin;
	u8 payload[];
};

/* We cannot know the peer's ACK timeout, but it is usually our own. */
static u64 patience_ns(const struct rove_transport *qp)
{
	if (qp->service != ROVE_RC)
		return ROVE_LONGEST_PATIENCE_NS;
	return min_t(u64, ROVE_LONGEST_PATIENCE_NS,
		     rove_timeout_ns(qp->requester.timeout ?: USUAL_TIMEOUT) /
			     2);
}

bool rove_may_wait(struct rove_transport *qp)
{
	struct rove_responder *responder = &qp->responder;
	const u64 now = rove_host_now();

	/* A direct sender that gave up leaves the time of an old wait behind. */
	if (!responder->patience_ends ||
	    now > responder->patience_ends + ROVE_LONGEST_PATIENCE_NS)
		responder->patience_ends = now + patience_ns(qp);
	return now < responder->patience_ends;
}

/* Ever longer, so that a few retries outlast a slow fault. */
u8 rove_next_pause(struct rove_responder *responder)
{
	responder->pause = min_t(u8, LONGEST_PAUSE,
				 max_t(u8, responder->pause + 2, FIRST_PAUSE));
	return max_t(u8, responder->pause,
		     responder->rnr_timer ?: LONGEST_PAUSE) %
	       LONGEST_PAUSE;
}

static u32 size_of(const struct rove_packet *packet)
{
	return sizeof(struct rove_held) + packet->length;
}

bool rove_hold(struct rove_transport *qp, const struct rove_packet *packet)
{
	struct rove_backlog *backlog = &qp->responder.backlog;
	const u32 size = size_of(packet);
	struct rove_held *held = NULL;
	struct rove_buffer room;

	if (backlog->size + size <= BACKLOG_SIZE)
		held = rove_host_allocate(qp, size);
	if (!held) {
		rove_host_count(qp, ROVE_DROP_BACKLOG_FULL);
		return true;
	}

	room = rove_bytes(held->payload);
	if (rove_host_copy(&room, &packet->payload, packet->length) !=
	    ROVE_DONE) {
		rove_host_free(qp, held, size);
		return false;
	}
	held->next = NULL;
	held->packet = *packet;
	held->packet.payload = room;
	if (packet->service == ROVE_UD) {
		held->origin = *packet->origin;
		held->packet.origin = &held->origin;
	}

	if (backlog->first)
		backlog->last->next = held;
	else
		backlog->first = held;
	backlog->last = held;
	backlog->size += size;
	rove_host_count(qp, ROVE_HELD_PACKETS);
	return true;
}

static void drop_first(struct rove_transport *qp)
{
	struct rove_backlog *backlog = &qp->responder.backlog;
	struct rove_held *held = backlog->first;
	const u32 size = size_of(&held->packet);

	backlog->first = held->next;
	backlog->size -= size;
	rove_host_free(qp, held, size);
}

void rove_drop_backlog(struct rove_transport *qp)
{
	while (qp->responder.backlog.first)
		drop_first(qp);
}

bool rove_replay(struct rove_transport *qp)
{
	const struct rove_responder *responder = &qp->responder;
	enum rove_verdict verdict;

	if (unlikely(!rove_takes_requests(qp)))
		rove_drop_backlog(qp);
	if (likely(!responder->backlog.first))
		return false;

	verdict = rove_respond(qp, &responder->backlog.first->packet);
	if (verdict == ROVE_MISSED) {
		rove_host_wake_at(qp, ROVE_RESPONDER, responder->patience_ends);
		return false;
	}
	drop_first(qp);
	while (verdict == ROVE_TOO_SLOW && responder->backlog.first) {
		rove_host_count(qp, ROVE_DROP_SLOW_FAULT);
		drop_first(qp);
	}
	return true;
}
