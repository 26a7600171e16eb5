/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef ROVE_CQ_H
#define ROVE_CQ_H

#include "context.h"
#include "lock.h"
#include "ring.h"

struct rove_retired_ring {
	SLIST_ENTRY(rove_retired_ring) link;
	struct rove_ring ring;
};

struct rove_cq {
	union {
		struct ibv_cq ibv;
		struct ibv_cq_ex ex;
	};
	/*
	 * A poll first compares the ring's producer with `ring.index`, without
	 * the lock; cq.c keeps that safe across a resize.
	 */
	struct rove_ring ring;
	struct rove_lock lock;
	/* The QP to ring once this is empty, or 0: ROVE_RING_PATIENTLY. */
	uint32_t patient_qp;
	/* The thread between ibv_start_poll() and ibv_end_poll(), or NULL. */
	void *poller;
	/* What the ibv_wc_read_*() calls read. */
	const struct ib_uverbs_wc *current;
	SLIST_HEAD(, rove_retired_ring) retired;
	struct ibv_pd *parent_domain;
};

/* pthread_self() would be a call, with registers saved around it. */
static inline void *rove_this_thread(void)
{
	return __builtin_thread_pointer();
}

static inline struct rove_cq *to_rove_cq(struct ibv_cq *ibv)
{
	return container_of(ibv, struct rove_cq, ibv);
}

struct ibv_cq *rove_create_cq(struct ibv_context *context, int entries,
			      struct ibv_comp_channel *channel, int vector);
struct ibv_cq_ex *rove_create_cq_ex(struct ibv_context *context,
				    struct ibv_cq_init_attr_ex *attr);
int rove_resize_cq(struct ibv_cq *cq, int entries);
int rove_destroy_cq(struct ibv_cq *cq);

int rove_poll_cq(struct ibv_cq *cq, int count, struct ibv_wc *wc);
void rove_set_poll_calls(struct rove_cq *cq);

/* purge.c */
void rove_purge_completions(const struct ibv_qp *qp);

/* clock.c */
static inline bool rove_has_clock(struct ibv_context *context)
{
	return to_rove_context(context)->attr.completion_timestamp_mask;
}

void rove_set_timestamp_calls(struct rove_cq *cq);
int rove_query_rt_values(struct ibv_context *context,
			 struct ibv_values_ex *values);

#endif
