// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A request that misses waits for its memory, and those after it wait in line.
 * The peer hears nothing of it, and spends no retry, until our patience ends.
 */
#include "held.h"
#include "responder.h"

/* 67 ms, which most programs choose. */
#define USUAL_TIMEOUT 14

/* As RNR timer codes: 20 ms, doubling up to 655 ms, which the wire calls 0. */
#define FIRST_PAUSE 22
#define LONGEST_PAUSE 32

/* We cannot know the peer's ACK timeout, but it is usually our own. */
static u64 patience_ns(const struct rove_transport *qp)
{
	if (!rove_is_reliable(qp->service))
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

bool rove_hold(struct rove_transport *qp, const struct rove_packet *packet)
{
	struct rove_line *backlog = &qp->responder.backlog;
	/* Each QP may hold one, whatever the others have taken. */
	struct rove_held *held =
		rove_new_held(qp, backlog, packet, !backlog->first);

	if (!held) {
		rove_host_count(qp, ROVE_DROP_BACKLOG_FULL);
		return true;
	}
	if (rove_host_copy(&held->packet.payload, &packet->payload,
			   packet->length) != ROVE_DONE) {
		rove_free_held(qp, held);
		return false;
	}
	rove_link_held(backlog, backlog->last, held);
	rove_host_count(qp, ROVE_HELD_PACKETS);
	return true;
}

void rove_drop_backlog(struct rove_transport *qp)
{
	rove_empty_line(qp, &qp->responder.backlog);
	rove_empty_line(qp, &qp->responder.early);
}

bool rove_replay(struct rove_transport *qp)
{
	struct rove_responder *responder = &qp->responder;
	struct rove_line *backlog = &responder->backlog;
	enum rove_verdict verdict;
	struct rove_held *due;

	if (likely(!backlog->first && !responder->early.first))
		return false;
	if (!rove_takes_requests(qp))
		rove_drop_backlog(qp);
	due = rove_unlink_due(qp, &responder->early, responder->expected_psn);
	if (due)
		rove_link_held(backlog, NULL, due);
	if (!backlog->first)
		return false;

	verdict = rove_respond(qp, &backlog->first->packet);
	if (verdict == ROVE_MISSED) {
		rove_host_wake_at(qp, ROVE_RESPONDER, responder->patience_ends);
		return false;
	}
	rove_free_held(qp, rove_unlink_first(backlog));
	while (verdict == ROVE_TOO_SLOW && backlog->first) {
		rove_host_count(qp, ROVE_DROP_SLOW_FAULT);
		rove_free_held(qp, rove_unlink_first(backlog));
	}
	return true;
}
