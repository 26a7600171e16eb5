// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Decides when to send again. A gap that the peer shows gets a repair, a short
 * silence a probe, and an RNR NAK or a timeout all that is under way.
 */
#include "held.h"
#include "requester.h"

#define RNR_UNIT_NS 10000ULL
/* In a row, each after twice the silence. */
#define MOST_PROBES 6

/* The codes stand for 65536, 1, 2, 3, 4, 6, 8, 12, 16, 24 ... units. */
static u64 rnr_wait_ns(u8 code)
{
	if (code == 1)
		return RNR_UNIT_NS;
	if (code == 0)
		code = 32;
	return (2 + code % 2) * RNR_UNIT_NS << (code / 2 - 1);
}

void rove_keep_reads_in_order(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;

	requester->reread_end =
		rove_end_psn(rove_request_at(requester, requester->ring.index));
	rove_drop_from(qp, &requester->early, requester->reread_end);
}

void rove_rewind(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;

	requester->sending = requester->ring.index;
	requester->next = requester->unacked;
	requester->fetches = requester->unasked = 0;
	requester->repair = (struct rove_repair){};
	requester->lacks_answer = requester->forbears = false;
	requester->later_syndrome = 0;
	rove_empty_line(qp, &requester->early);
	rove_keep_reads_in_order(qp);
	requester->pace.timed_since = requester->probe_time = 0;
	if (!requester->awaits_receiver)
		requester->deadline = 0;
}

static void give_up(struct rove_transport *qp, enum rove_status status,
		    const char *check)
{
	const struct rove_requester *requester = &qp->requester;

	rove_fault(qp, rove_request_at(requester, requester->ring.index),
		   status, check);
}

static void spend_retry(struct rove_transport *qp)
{
	if (qp->requester.retries++ >= qp->requester.max_retries)
		give_up(qp, ROVE_RETRY_EXC_ERR, "no answer within retry_cnt");
}

static void accept_loss(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;

	rove_host_count(qp, ROVE_LOSSES_REPORTED);
	rove_pace_loss(&requester->pace, requester->unacked, requester->unsent);
	requester->suspect_psn = requester->unacked;
	spend_retry(qp);
	rove_repair_gap(requester);
}

/* One loss makes many responses look wrong. Only the first one counts. */
void rove_heed_loss(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;

	if (requester->heeded_loss || requester->awaits_receiver)
		return;
	requester->heeded_loss = true;
	requester->forbears = requester->forbearance &&
			      requester->pace.round_trip;
	if (requester->forbears)
		requester->probe_time =
			rove_host_now() + requester->pace.round_trip;
	else
		accept_loss(qp);
}

void rove_await_receiver(struct rove_transport *qp, u8 rnr_timer)
{
	struct rove_requester *requester = &qp->requester;

	if (requester->awaits_receiver)
		return;
	rove_host_count(qp, ROVE_RNR_NAKS_RECEIVED);
	if (requester->max_rnr_retries != ROVE_RETRY_FOR_EVER &&
	    requester->rnr_retries++ >= requester->max_rnr_retries)
		give_up(qp, ROVE_RNR_RETRY_EXC_ERR,
			"the peer was not ready within rnr_retry");

	/* The peer is alive, or losses would add up over a long wait. */
	requester->retries = 0;
	requester->awaits_receiver = true;
	requester->deadline = rove_host_now() + rnr_wait_ns(rnr_timer);
	rove_rewind(qp);
}

/* The newest packet mends a lost ACK, and the oldest one any other loss. */
static void probe(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;

	rove_host_count(qp, ROVE_LOSS_PROBES);
	requester->probes++;
	requester->unasked = 0;
	if (!requester->fetches && requester->next - requester->unacked > 1)
		rove_repeat_newest(qp);
	rove_begin_repair(requester);
}

static void expire(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;

	requester->heeded_loss = false;
	/* Otherwise the peer is not to blame for this silence. */
	if (!requester->awaits_receiver && !requester->awaits_memory) {
		rove_host_count(qp, ROVE_ACK_TIMEOUTS);
		rove_pace_timeout(&requester->pace);
		spend_retry(qp);
	}
	requester->awaits_receiver = false;
	rove_rewind(qp);
}

void rove_check_deadline(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;
	const u64 now = rove_host_now();

	if (requester->deadline && now >= requester->deadline) {
		expire(qp);
	} else if (requester->probe_time && now >= requester->probe_time) {
		requester->probe_time = 0;
		if (requester->forbears) {
			requester->forbears = false;
			requester->forbearance--;
			accept_loss(qp);
		} else {
			probe(qp);
		}
	}
}

static void start_timers(struct rove_requester *requester, bool has_sent)
{
	struct rove_pace *pace = &requester->pace;
	const u64 now = rove_host_now(), wait = rove_probe_wait_ns(pace);

	if (has_sent && !requester->unasked && !pace->timed_since) {
		pace->timed_since = now;
		pace->timed_psn = requester->unsent - 1;
	}
	if (!requester->timeout)
		return;
	if (!requester->deadline)
		requester->deadline = now + rove_timeout_ns(requester->timeout);
	if (!requester->probe_time && wait && requester->probes < MOST_PROBES)
		requester->probe_time = now + (wait << requester->probes);
}

void rove_set_deadline(struct rove_transport *qp, bool has_sent)
{
	struct rove_requester *requester = &qp->requester;

	if (requester->next != requester->unacked)
		start_timers(requester, has_sent);
	rove_host_set_alarm(qp, rove_earlier(requester->deadline,
					     requester->probe_time));
}
