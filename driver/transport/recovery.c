// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Goes back and sends again: after a loss, an RNR NAK or silence. */
#include "requester.h"

#define RNR_UNIT_NS 10000ULL

/* The codes stand for 65536, 1, 2, 3, 4, 6, 8, 12, 16, 24 ... units. */
static u64 rnr_wait_ns(u8 code)
{
	if (code == 1)
		return RNR_UNIT_NS;
	if (code == 0)
		code = 32;
	return (2 + code % 2) * RNR_UNIT_NS << (code / 2 - 1);
}

void rove_rewind(struct rove_requester *requester)
{
	requester->sending = requester->ring.index;
	requester->next = requester->unacked;
	requester->fetches = 0;
	if (!requester->awaits_receiver)
		requester->deadline = 0;
}

static void give_up(struct rove_requester *requester, enum rove_status status)
{
	rove_request_at(requester, requester->ring.index)->status = status;
}

static void retry(struct rove_requester *requester)
{
	if (requester->retries++ >= requester->max_retries)
		give_up(requester, ROVE_RETRY_EXC_ERR);
	rove_rewind(requester);
}

/* One loss makes many responses look wrong. Only the first one counts. */
void rove_heed_loss(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;

	if (requester->heeded_loss || requester->awaits_receiver)
		return;
	rove_host_count(qp, ROVE_LOSSES_REPORTED);
	requester->heeded_loss = true;
	retry(requester);
}

void rove_await_receiver(struct rove_transport *qp, u8 rnr_timer)
{
	struct rove_requester *requester = &qp->requester;

	if (requester->awaits_receiver)
		return;
	rove_host_count(qp, ROVE_RNR_NAKS_RECEIVED);
	if (requester->max_rnr_retries != ROVE_RETRY_FOR_EVER &&
	    requester->rnr_retries++ >= requester->max_rnr_retries)
		give_up(requester, ROVE_RNR_RETRY_EXC_ERR);

	/* The peer is alive, or losses would add up over a long wait. */
	requester->retries = 0;
	requester->awaits_receiver = true;
	requester->deadline = rove_host_now() + rnr_wait_ns(rnr_timer);
	rove_rewind(requester);
}

void rove_check_deadline(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;

	if (!requester->deadline || rove_host_now() < requester->deadline)
		return;

	requester->heeded_loss = false;
	if (requester->awaits_receiver || requester->awaits_memory) {
		/* The peer is not to blame for this silence. */
		requester->awaits_receiver = false;
		rove_rewind(requester);
	} else {
		rove_host_count(qp, ROVE_ACK_TIMEOUTS);
		retry(requester);
	}
}

void rove_set_deadline(struct rove_transport *qp)
{
	struct rove_requester *requester = &qp->requester;

	if (!requester->deadline && requester->timeout &&
	    requester->next != requester->unacked)
		requester->deadline =
			rove_host_now() + rove_timeout_ns(requester->timeout);
	if (requester->deadline)
		rove_host_wake_at(qp, ROVE_REQUESTER, requester->deadline);
}
