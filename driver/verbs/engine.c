// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Where the transport runs when no packet has come: in the caller of a
 * doorbell, in a worker for timers and for whatever exceeds a budget, or in the
 * worker that has served a page fault.
 */
#include "qp.h"

/* Then a doorbell returns, and a worker sends the rest. */
#define DOORBELL_TURNS 16

/* Apart, so that programs cannot hold up connections or storage. */
static struct workqueue_struct *user_workers, *kernel_workers;

int rove_init_engines(void)
{
	/* A turn never sleeps, so more workers than CPUs would only crowd. */
	const int most = min_t(int, num_online_cpus(), WQ_MAX_ACTIVE);

	user_workers = alloc_workqueue("rove", WQ_UNBOUND, most);
	if (!user_workers)
		return -ENOMEM;
	kernel_workers = alloc_workqueue("rove_kernel",
					 WQ_UNBOUND | WQ_MEM_RECLAIM, most);
	if (kernel_workers)
		return 0;
	destroy_workqueue(user_workers);
	return -ENOMEM;
}

void rove_exit_engines(void)
{
	destroy_workqueue(kernel_workers);
	destroy_workqueue(user_workers);
}

static void start_worker(struct rove_engine *engine)
{
	queue_work(engine->workers, &engine->work);
}

void rove_lock_qp(struct rove_qp *qp)
	__acquires(&qp->engines[ROVE_REQUESTER].lock)
		__acquires(&qp->engines[ROVE_RESPONDER].lock)
{
	spin_lock_bh(&qp->engines[ROVE_REQUESTER].lock);
	spin_lock(&qp->engines[ROVE_RESPONDER].lock);
}

void rove_unlock_qp(struct rove_qp *qp)
	__releases(&qp->engines[ROVE_REQUESTER].lock)
		__releases(&qp->engines[ROVE_RESPONDER].lock)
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

static void run_in_caller(struct rove_qp *qp, enum rove_side side,
			  bool (*run)(struct rove_transport *transport))
{
	int turns = DOORBELL_TURNS;

	while (take_turn(qp, side, run)) {
		if (!--turns) {
			start_worker(&qp->engines[side]);
			break;
		}
		cond_resched();
	}
}

void rove_ring_doorbell(struct rove_qp *qp)
{
	run_in_caller(qp, ROVE_REQUESTER, rove_run_requester);
	if (unlikely(rove_has_failed(&qp->transport)))
		run_in_caller(qp, ROVE_RESPONDER, rove_wake_responder);
}

static struct rove_qp *qp_of(struct rove_engine *engine)
{
	return container_of(engine - engine->side, struct rove_qp, engines[0]);
}

/* One turn, and then to the back of the line, so that no QP starves another. */
static void wake(struct rove_engine *engine)
{
	struct rove_transport *transport = &qp_of(engine)->transport;

	lockdep_assert_held(&engine->lock);
	if (engine->side == ROVE_REQUESTER ? rove_wake_requester(transport) :
					     rove_wake_responder(transport))
		start_worker(engine);
}

static void work_on(struct work_struct *work)
{
	struct rove_engine *engine =
		container_of(work, struct rove_engine, work);

	spin_lock_bh(&engine->lock);
	rcu_read_lock();
	wake(engine);
	rcu_read_unlock();
	spin_unlock_bh(&engine->lock);
}

static void wake_sender(struct rove_device *device, u32 number)
{
	struct rove_qp *qp = rove_find_qp(device, number);

	if (!qp)
		return;
	spin_lock_bh(&qp->engines[ROVE_REQUESTER].lock);
	if (qp->transport.requester.phase != ROVE_CLOSED)
		wake(&qp->engines[ROVE_REQUESTER]);
	spin_unlock_bh(&qp->engines[ROVE_REQUESTER].lock);
}

/* In the paging worker, since word of a failed fault is good only now. */
static void resume(struct rove_waiter *waiter, const struct rove_job *job)
{
	struct rove_engine *engine =
		container_of(waiter, struct rove_engine, waiter);
	struct rove_qp *qp = qp_of(engine);
	u32 sender;

	spin_lock_bh(&engine->lock);
	if (rove_end_wait(waiter, job)) {
		engine->resuming++;
		wake(engine);

		sender = engine->side == ROVE_RESPONDER ? qp->direct_sender : 0;
		if (sender) {
			spin_unlock_bh(&engine->lock);
			wake_sender(qp->device, sender);
			spin_lock_bh(&engine->lock);
		}
		engine->resuming--;
	}
	spin_unlock_bh(&engine->lock);
}

static enum hrtimer_restart expire(struct hrtimer *timer)
{
	start_worker(container_of(timer, struct rove_engine, timer));
	return HRTIMER_NORESTART;
}

u64 rove_host_now(void)
{
	return ktime_get_ns();
}

void rove_host_wake(struct rove_transport *transport, enum rove_side side)
{
	start_worker(&rove_host_of(transport)->engines[side]);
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
		engine->waiter.resume = resume;
		engine->workers = qp->is_users ? user_workers : kernel_workers;
		INIT_WORK(&engine->work, work_on);
		hrtimer_setup(&engine->timer, expire, CLOCK_MONOTONIC,
			      HRTIMER_MODE_ABS);
	}
}

void rove_reset_engines(struct rove_qp *qp)
{
	int side;

	rove_reset(&qp->transport);
	qp->direct_sender = 0;
	for (side = ROVE_REQUESTER; side <= ROVE_RESPONDER; side++) {
		lockdep_assert_held(&qp->engines[side].lock);
		rove_give_up_wait(&qp->engines[side].waiter);
		qp->engines[side].refused_since = 0;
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
