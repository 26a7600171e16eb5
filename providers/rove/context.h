/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Locks, outermost first:
 *
 *	a CQ's or a send queue's	the program runs under these, in
 *					ibv_start_poll() and ibv_wr_start()
 *	rove_context.qps_mutex
 *	rove_qp.state_mutex
 *	a receive queue's
 */
#ifndef ROVE_CONTEXT_H
#define ROVE_CONTEXT_H

#include <sys/queue.h>

#include "explain.h"
#include "kernel-abi/commands.h"
#include "libibverbs-glue/commands.h"

#define ROVE_QP_BUCKETS 1024

/* What stock rxe may offer but gets wrong. */
enum rove_feature {
	ROVE_PAGING,
	ROVE_WINDOWS,
	ROVE_FEATURE_COUNT,
};

struct rove_context {
	struct glue_context glue;
	/* As we report them. */
	struct ibv_device_attr_ex attr;
	bool withholds_features;
	struct rove_context_answer granted;

	pthread_mutex_t qps_mutex;
	LIST_HEAD(, rove_qp) qps[ROVE_QP_BUCKETS];
};

static inline struct rove_context *to_rove_context(struct ibv_context *ibv)
{
	return container_of(ibv, struct rove_context, glue.ibv);
}

static inline bool rove_is_on_rxe(struct ibv_context *ibv)
{
	return to_glue_context(ibv)->driver_id != ROVE_DRIVER_ID;
}

static inline bool rove_has_doorbell(struct ibv_context *ibv)
{
	return to_rove_context(ibv)->granted.features & ROVE_FEATURE_DOORBELL;
}

/* Returns -1 with errno, or what the driver says. */
static inline int rove_ring_number(struct ibv_context *ibv, uint32_t number)
{
	return (int)lseek(to_rove_context(ibv)->granted.doorbell, number,
			  SEEK_SET);
}

/* ROVE_METHOD_QUERY, on an object of that type. */
static inline int rove_query_object(struct ibv_context *context, uint16_t type,
				    uint32_t handle, struct glue_data answer)
{
	const struct glue_question question = { .object = type,
						.method = ROVE_METHOD_QUERY,
						.handle_attr =
							ROVE_ATTR_HANDLE };

	return glue_ask_driver(context, question, handle, answer);
}

extern const struct glue_driver rove_rxe_driver;

int rove_init_device_attr(struct rove_context *context);
int rove_query_device(struct ibv_context *context,
		      const struct ibv_query_device_ex_input *input,
		      struct ibv_device_attr_ex *attr, size_t size);

bool rove_has_feature(const struct rove_context *context,
		      enum rove_feature feature);

/* Returns EOPNOTSUPP if it is absent, and says why if we withhold it. */
int rove_require_feature(struct ibv_context *context,
			 enum rove_feature feature);

/* How a verb that creates an object fails. */
void *rove_fail(void *object, int err);

static inline void *rove_refuse_object(int err, const char *check)
{
	return rove_fail(NULL, rove_refuse(err, check));
}

#endif
