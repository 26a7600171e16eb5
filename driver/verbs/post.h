/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef ROVE_POST_H
#define ROVE_POST_H

#include "queue.h"

/* For a program's QP, which has no requests here, this is the doorbell. */
int rove_post_send(struct ib_qp *ib, const struct ib_send_wr *wr,
		   const struct ib_send_wr **bad_wr);
int rove_post_recv(struct ib_qp *ib, const struct ib_recv_wr *wr,
		   const struct ib_recv_wr **bad_wr);
int rove_post_receives(const struct ib_device *device, struct rove_queue *queue,
		       u32 max_sge, const struct ib_recv_wr *wr,
		       const struct ib_recv_wr **bad_wr);

#endif
