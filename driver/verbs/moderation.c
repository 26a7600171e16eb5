// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* ibv_modify_cq(). Only events wait; a poll sees each completion at once. */
#include "cq.h"

static void announce_pending(struct rove_cq *cq)
{
	lockdep_assert_held(&cq->lock);
	if (!cq->moderation.pending)
		return;
	cq->moderation.pending = 0;
	hrtimer_try_to_cancel(&cq->moderation.timer);
	rove_announce(cq);
}

void rove_moderate(struct rove_cq *cq)
{
	struct rove_moderation *moderation = &cq->moderation;

	if (++moderation->pending >= moderation->count)
		announce_pending(cq);
	else if (moderation->pending == 1)
		hrtimer_start(
			&moderation->timer,
			ns_to_ktime((u64)moderation->period_us * NSEC_PER_USEC),
			HRTIMER_MODE_REL_SOFT);
}

static enum hrtimer_restart end_period(struct hrtimer *timer)
{
	struct rove_cq *cq =
		container_of(timer, struct rove_cq, moderation.timer);

	spin_lock(&cq->lock);
	/* Otherwise the next period has begun while we waited for the lock. */
	if (!hrtimer_is_queued(timer))
		announce_pending(cq);
	spin_unlock(&cq->lock);
	return HRTIMER_NORESTART;
}

int rove_modify_cq(struct ib_cq *ib, u16 count, u16 period_us)
{
	struct rove_cq *cq = to_rove_cq(ib);

	/* The core stops a client's work before it destroys the CQ. */
	if (cq->format == ROVE_KERNEL_WC)
		return -EOPNOTSUPP;
	spin_lock_bh(&cq->lock);
	announce_pending(cq);
	/* Without a period, the last completions would never be announced. */
	cq->moderation.count = period_us ? count : 0;
	cq->moderation.period_us = period_us;
	spin_unlock_bh(&cq->lock);
	return 0;
}

void rove_init_moderation(struct rove_cq *cq)
{
	hrtimer_setup(&cq->moderation.timer, end_period, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_SOFT);
}

void rove_stop_moderation(struct rove_cq *cq)
{
	hrtimer_cancel(&cq->moderation.timer);
}
