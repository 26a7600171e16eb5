// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Where the transport runs when no packet has come: in the caller of a
 * doorbell, in a worker for timers and for whatever exceeds a budget, or in the
 * worker that has served a page fault.
 */
#include "doorbell.h"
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

/* Returns whether the caller is to take another turn. */
static bool goes_on(struct rove_engine *engine, bool has_more, int turn)
{
	if (unlikely(has_more && turn == DOORBELL_TURNS)) {
		start_worker(engine);
		return false;
	}
	return has_more;
}

static bool flush_receives(struct rove_qp *qp, int turn)
{
	struct rove_engine *engine = &qp->engines[ROVE_RESPONDER];
	bool has_more;

	spin_lock(&engine->lock);
	has_more = goes_on(engine, rove_wake_responder(&qp->transport), turn);
	spin_unlock(&engine->lock);
	return has_more;
}

/* Nothing keeps the QP between turns, so each one looks it up. */
int rove_ring_doorbell(const struct rove_doorbell *doorbell, u32 number,
		       bool is_patient)
{
	int turn, result;

	for (turn = 1;; turn++) {
		struct rove_engine *engine;
		struct rove_device *device;
		struct rove_qp *qp;
		bool has_more;

		rcu_read_lock();
		device = rcu_dereference(doorbell->device);
		qp = device ? rove_find_qp(device, number) : NULL;
		if (unlikely(!qp || qp->doorbell != doorbell)) {
			rcu_read_unlock();
			return -EIO;
		}

		engine = &qp->engines[ROVE_REQUESTER];
		spin_lock_bh(&engine->lock);
		qp->transport.requester.is_patient = is_patient;
		has_more = goes_on(engine, rove_run_requester(&qp->transport),
				   turn);
		if (unlikely(rove_has_failed(&qp->transport)))
			has_more |= flush_receives(qp, turn);
		result = qp->transport.requester.is_patient &&
			 qp->transport.requester.unasked;
		/* Only a program that is told so will ring again. */
		qp->transport.requester.is_patient = result;
		/* Packets to this host arrive now, and may be answered. */
		spin_unlock_bh(&engine->lock);
		rcu_read_unlock();

		if (likely(!has_more))
			return result;
		cond_resched();
	}
}

static struct rove_qp *qp_of(struct rove_engine *engine)
{
	return container_of(engine - engine->side, struct rove_qp, engines[0]);
}

/* Returns whether there is more to do. */
static bool take_turn(struct rove_engine *engine)
{
	struct rove_transport *transport = &qp_of(engine)->transport;

	lockdep_assert_held(&engine->lock);
	return engine->side == ROVE_REQUESTER ? rove_wake_requester(transport) :
						rove_wake_responder(transport);
}

/* One turn, and then to the back of the line, so that no QP starves another. */
static void wake(struct rove_engine *engine)
{
	if (take_turn(engine))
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

void rove_flush_engines(struct rove_qp *qp)
{
	int side;

	for (side = ROVE_RESPONDER; side >= ROVE_REQUESTER; side--) {
		struct rove_engine *engine = &qp->engines[side];
		bool has_more;

		do {
			spin_lock_bh(&engine->lock);
			rcu_read_lock();
			has_more = take_turn(engine);
			rcu_read_unlock();
			spin_unlock_bh(&engine->lock);
			cond_resched();
		} while (has_more);
	}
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

		sender = engine->side == ROVE_RESPONDER ?
				 qp->transport.responder.direct_sender :
				 0;
		if (sender) {
			spin_unlock_bh(&engine->lock);
			wake_sender(qp->device, sender);
			spin_lock_bh(&engine->lock);
		}
		engine->resuming--;
	}
	spin_unlock_bh(&engine->lock);
}

/* Each ACK moves the alarm on. A timer that is too early costs less. */
static void expire_by(struct rove_engine *engine, u64 time)
{
	const ktime_t expiry = ns_to_ktime(time);
	u64 now;

	lockdep_assert_held(&engine->lock);
	if (hrtimer_is_queued(&engine->timer) &&
	    !ktime_before(expiry, hrtimer_get_softexpires(&engine->timer)))
		return;

	/* With some slack, one interrupt serves the timers of many QPs. */
	now = rove_host_now();
	hrtimer_start_range_ns(&engine->timer, expiry,
			       min_t(u64, (max(time, now) - now) / 4,
				     NSEC_PER_MSEC),
			       HRTIMER_MODE_ABS_SOFT);
}

static enum hrtimer_restart expire(struct hrtimer *timer)
{
	struct rove_engine *engine =
		container_of(timer, struct rove_engine, timer);
	u64 time;

	spin_lock(&engine->lock);
	time = rove_earlier(engine->wake_time, engine->alarm);
	if (time > rove_host_now()) {
		expire_by(engine, time);
	} else if (time) {
		engine->wake_time = engine->alarm = 0;
		start_worker(engine);
	}
	spin_unlock(&engine->lock);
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

void rove_host_wake_at(struct rove_transport *transport, enum rove_side side,
		       u64 time)
{
	struct rove_engine *engine = &rove_host_of(transport)->engines[side];

	engine->wake_time = rove_earlier(engine->wake_time, time);
	expire_by(engine, time);
}

void rove_host_set_alarm(struct rove_transport *transport, u64 time)
{
	struct rove_engine *engine =
		&rove_host_of(transport)->engines[ROVE_REQUESTER];

	engine->alarm = time;
	if (time)
		expire_by(engine, time);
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
		engine->workers = rove_is_kernels(qp) ? kernel_workers :
							user_workers;
		INIT_WORK(&engine->work, work_on);
		hrtimer_setup(&engine->timer, expire, CLOCK_MONOTONIC,
			      HRTIMER_MODE_ABS_SOFT);
	}
}

void rove_reset_engines(struct rove_qp *qp)
{
	int side;

	rove_reset(&qp->transport);
	for (side = ROVE_REQUESTER; side <= ROVE_RESPONDER; side++) {
		lockdep_assert_held(&qp->engines[side].lock);
		rove_give_up_wait(&qp->engines[side].waiter);
		qp->engines[side].refused_since = 0;
		qp->engines[side].wake_time = 0;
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
