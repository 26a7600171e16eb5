// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Where the transport runs when no packet has come: in the caller of a
 * doorbell, or in a worker for timers and for whatever exceeds a budget.
 */
#include "qp.h"

/* Then a doorbell returns, and a worker sends the rest. */
#define DOORBELL_TURNS 16

static struct workqueue_struct *workers;

int rove_init_engines(void)
{
	/* Storage clients must make progress when memory is short. */
	workers = alloc_workqueue("rove", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	return workers ? 0 : -ENOMEM;
}

void rove_exit_engines(void)
{
	destroy_workqueue(workers);
}

void rove_lock_qp(struct rove_qp *qp)
{
	spin_lock_bh(&qp->engines[ROVE_REQUESTER].lock);
	spin_lock(&qp->engines[ROVE_RESPONDER].lock);
}

void rove_unlock_qp(struct rove_qp *qp)
{
	spin_unlock(&qp->engines[ROVE_RESPONDER].lock);
	spin_unlock_bh(&qp->engines[ROVE_REQUESTER].lock);
}

/* Packets to this host arrive, and may be answered, as the lock is dropped. */
static bool take_turn(struct rove_qp *qp, enum rove_side side,
		      bool (*run)(struct rove_transport *transport))
{
	spinlock_t *lock = &qp->engines[side].lock;
	bool has_more;

	spin_lock_bh(lock);
	rcu_read_lock();
	has_more = run(&qp->transport);
	rcu_read_unlock();
	spin_unlock_bh(lock);
	return has_more;
}

void rove_ring_doorbell(struct rove_qp *qp)
{
	int turns = DOORBELL_TURNS;

	while (take_turn(qp, ROVE_REQUESTER, rove_run_requester)) {
		if (!--turns) {
			rove_host_wake(&qp->transport, ROVE_REQUESTER);
			break;
		}
		cond_resched();
	}
	if (unlikely(rove_has_failed(&qp->transport)) &&
	    take_turn(qp, ROVE_RESPONDER, rove_wake_responder))
		rove_host_wake(&qp->transport, ROVE_RESPONDER);
}

/* One turn, and then to the back of the line, so that no QP starves another. */
static void work_on(struct work_struct *work)
{
	struct rove_engine *engine =
		container_of(work, struct rove_engine, work);
	const enum rove_side side = engine->side;
	struct rove_qp *qp =
		container_of(engine - side, struct rove_qp, engines[0]);

	if (take_turn(qp, side,
		      side == ROVE_REQUESTER ? rove_wake_requester :
					       rove_wake_responder))
		queue_work(workers, work);
}

static enum hrtimer_restart expire(struct hrtimer *timer)
{
	queue_work(workers,
		   &container_of(timer, struct rove_engine, timer)->work);
	return HRTIMER_NORESTART;
}

u64 rove_host_now(void)
{
	return ktime_get_ns();
}

void rove_host_wake(struct rove_transport *transport, enum rove_side side)
{
	queue_work(workers, &rove_host_of(transport)->engines[side].work);
}

/* Each ACK moves the deadline on. A timer that is too early costs less. */
void rove_host_wake_at(struct rove_transport *transport, enum rove_side side,
		       u64 time)
{
	struct rove_engine *engine = &rove_host_of(transport)->engines[side];
	const ktime_t expiry = ns_to_ktime(time);

	lockdep_assert_held(&engine->lock);
	if (!hrtimer_is_queued(&engine->timer) ||
	    ktime_before(expiry, hrtimer_get_expires(&engine->timer)))
		hrtimer_start(&engine->timer, expiry, HRTIMER_MODE_ABS);
}

void rove_setup_engines(struct rove_qp *qp)
{
	int side;

	/* Apart, for a lockdep class each. */
	spin_lock_init(&qp->engines[ROVE_REQUESTER].lock);
	spin_lock_init(&qp->engines[ROVE_RESPONDER].lock);

	for (side = ROVE_REQUESTER; side <= ROVE_RESPONDER; side++) {
		struct rove_engine *engine = &qp->engines[side];

		engine->side = side;
		INIT_WORK(&engine->work, work_on);
		hrtimer_setup(&engine->timer, expire, CLOCK_MONOTONIC,
			      HRTIMER_MODE_ABS);
	}
}

void rove_stop_engines(struct rove_qp *qp)
{
	int side;

	for (side = ROVE_REQUESTER; side <= ROVE_RESPONDER; side++) {
		hrtimer_cancel(&qp->engines[side].timer);
		cancel_work_sync(&qp->engines[side].work);
		rove_drop_route(&qp->engines[side].route);
	}
}
