/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef ROVE_QP_H
#define ROVE_QP_H

#include "recv.h"

/* The requests between ibv_wr_start() and ibv_wr_complete(). */
struct rove_batch {
	/* What the setters write to; NULL if they have nothing to set. */
	struct rove_send_wqe *wqe;
	uint32_t index;
	int err;
	bool lacks_address;
};

struct rove_send_queue {
	struct rove_ring ring;
	struct rove_lock lock;
	/* A bit for each opcode that may be posted now; none before RTS. */
	uint32_t opcodes;
	uint32_t max_sge;
	uint32_t max_inline;
	/* Its CQ, if the program polls that and the driver can be patient. */
	struct rove_cq *polled_cq;
	struct rove_batch batch;
	struct glue_doorbell doorbell;
};

/* Any but the first sends a post through rove_finish_doubtful_post(). */
enum rove_qp_health {
	ROVE_QP_SOUND,
	ROVE_QP_SUSPECT,
	ROVE_QP_FAILED,
	ROVE_QP_LOST,
};

struct rove_qp {
	struct glue_qp glue;
	struct rove_send_queue sq;
	/* Written under state_mutex, like sq.opcodes and rq.sge_limit. */
	uint8_t health; /* enum rove_qp_health */
	struct rove_recv_queue rq;
	/* The receive ring's, or without one the send ring's, or zero. */
	const uint32_t *ring_flags;

	uint32_t supported_opcodes;
	uint32_t max_recv_sge;
	pthread_mutex_t state_mutex;
	int64_t suspect_until;
	LIST_ENTRY(rove_qp) link;
};

static inline struct rove_qp *to_rove_qp(struct ibv_qp *ibv)
{
	return container_of(ibv, struct rove_qp, glue.ibv);
}

static inline bool rove_is_sound(const struct rove_qp *qp)
{
	return READ_ONCE(qp->health) == ROVE_QP_SOUND;
}

/* Only rdma_rove says so. It pairs with the store in post_and_unlock(). */
static inline bool rove_ring_says_failed(const struct rove_qp *qp)
{
	return __atomic_load_n(qp->ring_flags, __ATOMIC_SEQ_CST);
}

static inline int rove_ring(struct rove_qp *qp)
{
	struct ibv_qp *ibv = &qp->glue.ibv;

	if (!rove_has_doorbell(ibv->context))
		return glue_ring(ibv->context, &qp->sq.doorbell);
	return rove_ring_number(ibv->context, ibv->qp_num) ? errno : 0;
}

/* qp.c */
struct ibv_qp *rove_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr);
struct ibv_qp *rove_create_qp_ex(struct ibv_context *context,
				 struct ibv_qp_init_attr_ex *attr);
/* The last step for any QP that the kernel has given. */
struct ibv_qp *rove_adopt_qp(struct rove_qp *qp);
int rove_destroy_qp(struct ibv_qp *qp);

/* qp-state.c */
int rove_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask);
int rove_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
		  struct ibv_qp_init_attr *init);
void rove_track_qp(struct rove_qp *qp);
void rove_untrack_qp(struct rove_qp *qp);
void rove_suspect_qp(struct ibv_context *context, uint32_t qp_num);
void rove_lose_device(struct ibv_context *context);
/* rove_submit(), for a QP that is not sound. */
int rove_submit_in_doubt(struct rove_qp *qp, uint32_t index) __cold;
/* Takes the post's errno, or zero, and returns the one for the program. */
int rove_finish_doubtful_post(struct rove_qp *qp, int err);

/* send.c */
int rove_post_send(struct ibv_qp *qp, struct ibv_send_wr *wr,
		   struct ibv_send_wr **bad_wr);

/* builders.c */
void rove_set_builders(struct rove_qp *qp);

#endif
