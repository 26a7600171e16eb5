/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef ROVE_RECV_H
#define ROVE_RECV_H

#include "context.h"
#include "kernel-abi/entries.h"
#include "lock.h"
#include "ring.h"

/* A QP's receive queue, or a shared one. */
struct rove_recv_queue {
	struct rove_ring ring;
	struct rove_lock lock;
	/* A request needs fewer entries than this, so zero closes the queue. */
	uint32_t sge_limit;
};

static inline size_t rove_recv_wqe_size(uint32_t max_sge)
{
	return sizeof(struct rove_recv_wqe) + max_sge * sizeof(struct ibv_sge);
}

int rove_post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr,
		   struct ibv_recv_wr **bad_wr);
int rove_post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr,
		       struct ibv_recv_wr **bad_wr);

#endif
