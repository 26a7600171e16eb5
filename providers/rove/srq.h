/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef ROVE_SRQ_H
#define ROVE_SRQ_H

#include "recv.h"

struct rove_srq {
	struct ibv_srq ibv;
	struct rove_recv_queue queue;
	/* Zero unless it is for XRC. */
	uint32_t number;
};

static inline struct rove_srq *to_rove_srq(struct ibv_srq *ibv)
{
	return container_of(ibv, struct rove_srq, ibv);
}

struct ibv_srq *rove_create_srq(struct ibv_pd *pd,
				struct ibv_srq_init_attr *init);
struct ibv_srq *rove_create_srq_ex(struct ibv_context *context,
				   struct ibv_srq_init_attr_ex *init);
int rove_get_srq_num(struct ibv_srq *srq, uint32_t *number);
int rove_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask);
int rove_destroy_srq(struct ibv_srq *srq);

#endif
