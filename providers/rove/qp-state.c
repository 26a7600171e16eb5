// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Follows a QP's state, to refuse requests that come too early and to have
 * those flushed that come too late.
 *
 * rdma_rove marks the rings of a failed QP, and flushes them on a doorbell. Its
 * QPs stay sound until the device is lost. The rest is for rxe.
 *
 * rxe flushes a receive queue only as the QP enters the error state, and Linux
 * 5.10 a send queue too, so after a later request we repeat that transition.
 * The kernel also enters the state by itself, which we can only infer from an
 * error completion or an event. Neither is proof, as it may date from before a
 * reset; it makes the QP suspect, and we ask.
 *
 * Up to Linux 6.1, the transition flushes a UC or UD send queue without the
 * kernel's lock, and would complete requests twice beside another flush. So we
 * let the kernel's own flush finish first, and keep new sends out by the mutex.
 * We also wait on a QP that has an SRQ, where newer kernels need no help and
 * would raise one more last-WQE event.
 */
#include <sched.h>
#include <time.h>

#include "ah.h"
#include "cq.h"
#include "qp.h"

/* An error completion precedes the transition, but not by this long. */
#define SUSPICION_MS 2000
/* A send queue that has not moved for this long is not being flushed. */
#define STANDSTILL_MS 20
#define PSN_MASK 0xffffff

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* A post either sees the new health, or its request is seen after this. */
static void set_health(struct rove_qp *qp, enum rove_qp_health health)
{
	rove_lock(&qp->rq.lock);
	__atomic_store_n(&qp->health, health, __ATOMIC_SEQ_CST);
	rove_unlock(&qp->rq.lock);
}

static void open_queues_for(struct rove_qp *qp, enum ibv_qp_state state)
{
	const bool receives = state != IBV_QPS_RESET && qp->rq.ring.shared;
	const bool sends = state >= IBV_QPS_RTS;

	WRITE_ONCE(qp->rq.sge_limit, receives ? qp->max_recv_sge + 1 : 0);
	WRITE_ONCE(qp->sq.opcodes, sends ? qp->supported_opcodes : 0);
}

static void suspect(struct rove_qp *qp)
{
	qp->suspect_until = now_ms() + SUSPICION_MS;
	if (qp->health == ROVE_QP_SOUND)
		set_health(qp, ROVE_QP_SUSPECT);
}

static int enter(struct rove_qp *qp, enum ibv_qp_state state)
{
	const struct ibv_qp_attr attr = { .qp_state = state };

	return glue_modify_qp(&qp->glue.ibv, &attr, IBV_QP_STATE,
			      (struct glue_data){});
}

static void await_own_flush(const struct rove_ring *sends)
{
	uint32_t seen = load_acquire(&sends->shared->consumer);
	int64_t moved = now_ms();

	while (rove_ring_count(sends) && now_ms() - moved < STANDSTILL_MS) {
		const uint32_t consumer =
			load_acquire(&sends->shared->consumer);

		if (consumer != seen)
			moved = now_ms();
		seen = consumer;
		sched_yield();
	}
}

static void flush_late_requests(struct rove_qp *qp)
{
	const struct rove_ring *sends = &qp->sq.ring;
	const bool on_srq = qp->glue.ibv.srq;

	if (rove_ring_says_failed(qp))
		rove_ring(qp);
	if (qp->health != ROVE_QP_FAILED)
		return;

	if (on_srq || qp->glue.ibv.qp_type != IBV_QPT_RC)
		await_own_flush(sends);
	if (rove_ring_count(sends) ||
	    (!on_srq && rove_ring_count(&qp->rq.ring)))
		enter(qp, IBV_QPS_ERR);
}

/* IBV_QPS_UNKNOWN if the kernel does not say. */
static enum ibv_qp_state ask_state(struct rove_qp *qp)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	if (glue_query_qp(&qp->glue.ibv, &attr, IBV_QP_STATE, &init))
		return IBV_QPS_UNKNOWN;
	return attr.qp_state;
}

static void resolve_suspicion(struct rove_qp *qp)
{
	const bool expired = now_ms() > qp->suspect_until;
	enum ibv_qp_state state;

	if (qp->health != ROVE_QP_SUSPECT)
		return;

	state = ask_state(qp);
	if (state == IBV_QPS_ERR) {
		open_queues_for(qp, IBV_QPS_ERR);
		set_health(qp, ROVE_QP_FAILED);
	} else if (expired && state != IBV_QPS_UNKNOWN) {
		set_health(qp, ROVE_QP_SOUND);
	}
}

static void investigate(struct rove_qp *qp)
{
	pthread_mutex_lock(&qp->state_mutex);
	if (rove_is_on_rxe(qp->glue.ibv.context)) {
		suspect(qp);
		resolve_suspicion(qp);
		flush_late_requests(qp);
	} else if (!qp->sq.opcodes && ask_state(qp) == IBV_QPS_ERR) {
		/* It has failed before RTS, and now takes sends to flush. */
		open_queues_for(qp, IBV_QPS_ERR);
	}
	pthread_mutex_unlock(&qp->state_mutex);
}

int rove_finish_doubtful_post(struct rove_qp *qp, int err)
{
	if (err == EIO)
		rove_lose_device(qp->glue.ibv.context);

	pthread_mutex_lock(&qp->state_mutex);
	resolve_suspicion(qp);
	flush_late_requests(qp);
	if (err && qp->health == ROVE_QP_LOST)
		err = EIO;
	pthread_mutex_unlock(&qp->state_mutex);
	return err;
}

int rove_submit_in_doubt(struct rove_qp *qp, uint32_t index)
{
	int err;

	pthread_mutex_lock(&qp->state_mutex);
	rove_ring_produce(&qp->sq.ring, index);
	rove_unlock(&qp->sq.lock);
	err = rove_ring(qp);
	pthread_mutex_unlock(&qp->state_mutex);

	return rove_finish_doubtful_post(qp, err);
}

static int modify(struct ibv_qp *qp, const struct ibv_qp_attr *attr, int mask)
{
	struct rove_modify_qp_answer answer = {};
	struct ibv_qp_attr given = *attr;
	int err;

	/* The RDMA core drops the other bits too, but logs it each time. */
	given.rq_psn &= PSN_MASK;
	given.sq_psn &= PSN_MASK;
	if (mask & IBV_QP_AV)
		rove_mark_self(qp->context, &given.ah_attr);
	err = glue_modify_qp(qp, &given, mask,
			     rove_is_on_rxe(qp->context) ?
				     (struct glue_data){} :
				     GLUE_DATA(answer));
	if (err)
		rove_explain_modify(qp, attr, mask, err, answer.refusal);
	return err;
}

/*
 * A reset wipes the rings, so posts must wait: a request that slipped in would
 * be half erased, or run on the next connection.
 */
static int reset(struct rove_qp *qp, const struct ibv_qp_attr *attr, int mask)
{
	int err;

	rove_lock(&qp->sq.lock);
	pthread_mutex_lock(&qp->state_mutex);
	rove_lock(&qp->rq.lock);

	err = modify(&qp->glue.ibv, attr, mask);
	if (!err) {
		open_queues_for(qp, IBV_QPS_RESET);
		WRITE_ONCE(qp->health, ROVE_QP_SOUND);
	}
	/*
	 * rxe in Linux 6.12 notes where to go on sending before it empties the
	 * ring, and would send the wiped slots as requests.
	 */
	if (!err && rove_is_on_rxe(qp->glue.ibv.context))
		err = enter(qp, IBV_QPS_RESET);

	rove_unlock(&qp->rq.lock);
	pthread_mutex_unlock(&qp->state_mutex);
	rove_unlock(&qp->sq.lock);
	if (!err)
		rove_purge_completions(&qp->glue.ibv);
	return err;
}

static int advance(struct rove_qp *qp, const struct ibv_qp_attr *attr, int mask)
{
	const bool on_rxe = rove_is_on_rxe(qp->glue.ibv.context);
	const enum ibv_qp_state state = attr->qp_state;
	int err;

	pthread_mutex_lock(&qp->state_mutex);
	/* A post that just misses the kernel's flush must come and look. */
	if (on_rxe && state == IBV_QPS_ERR)
		suspect(qp);

	err = modify(&qp->glue.ibv, attr, mask);
	if (!err)
		open_queues_for(qp, state);
	if (!err && on_rxe && state == IBV_QPS_ERR)
		set_health(qp, ROVE_QP_FAILED);
	pthread_mutex_unlock(&qp->state_mutex);

	/* rxe does not resume what was posted during SQD. */
	if (!err && on_rxe && state == IBV_QPS_RTS &&
	    rove_ring_count(&qp->sq.ring))
		err = rove_ring(qp);
	return err;
}

int rove_modify_qp(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask)
{
	if (!(mask & IBV_QP_STATE))
		return modify(ibv, attr, mask);
	if ((unsigned int)attr->qp_state > IBV_QPS_ERR) {
		rove_explain_modify(ibv, attr, mask, EINVAL,
				    "qp_state is out of range");
		return EINVAL;
	}
	if (attr->qp_state == IBV_QPS_RESET)
		return reset(to_rove_qp(ibv), attr, mask);
	return advance(to_rove_qp(ibv), attr, mask);
}

int rove_query_qp(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask,
		  struct ibv_qp_init_attr *init)
{
	struct rove_qp *qp = to_rove_qp(ibv);
	int err = glue_query_qp(ibv, attr, mask, init);

	if (!err && attr->qp_state == IBV_QPS_ERR &&
	    READ_ONCE(qp->health) != ROVE_QP_FAILED)
		investigate(qp);
	return err;
}

void rove_track_qp(struct rove_qp *qp)
{
	struct rove_context *context = to_rove_context(qp->glue.ibv.context);

	pthread_mutex_lock(&context->qps_mutex);
	LIST_INSERT_HEAD(&context->qps[qp->glue.ibv.qp_num % ROVE_QP_BUCKETS],
			 qp, link);
	pthread_mutex_unlock(&context->qps_mutex);
}

void rove_untrack_qp(struct rove_qp *qp)
{
	struct rove_context *context = to_rove_context(qp->glue.ibv.context);

	pthread_mutex_lock(&context->qps_mutex);
	LIST_REMOVE(qp, link);
	pthread_mutex_unlock(&context->qps_mutex);
}

void rove_suspect_qp(struct ibv_context *ibv, uint32_t qp_num)
{
	struct rove_context *context = to_rove_context(ibv);
	struct rove_qp *qp;

	pthread_mutex_lock(&context->qps_mutex);
	LIST_FOREACH(qp, &context->qps[qp_num % ROVE_QP_BUCKETS], link)
		if (qp->glue.ibv.qp_num == qp_num)
			investigate(qp);
	pthread_mutex_unlock(&context->qps_mutex);
}

static void lose(struct rove_qp *qp)
{
	pthread_mutex_lock(&qp->state_mutex);
	set_health(qp, ROVE_QP_LOST);
	open_queues_for(qp, IBV_QPS_RESET);
	pthread_mutex_unlock(&qp->state_mutex);
}

void rove_lose_device(struct ibv_context *ibv)
{
	struct rove_context *context = to_rove_context(ibv);
	struct rove_qp *qp;

	pthread_mutex_lock(&context->qps_mutex);
	for (int bucket = 0; bucket < ROVE_QP_BUCKETS; bucket++)
		LIST_FOREACH(qp, &context->qps[bucket], link)
			lose(qp);
	pthread_mutex_unlock(&context->qps_mutex);
}
