/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef ROVE_SRQ_H
#define ROVE_SRQ_H

#include "../memory/window.h"
#include "../transport/transport.h"
#include "queue.h"

struct rove_srq {
	struct ib_srq ib;
	/* Its receives lie in its own PD. */
	struct rove_client client;
	struct mutex modify_mutex;
	spinlock_t lock;
	struct rove_ring ring;
	struct rove_queue *queue;
	u32 max_sge;
	/* Zero while the event is not armed. */
	u32 limit;
	/* NULL unless it is for XRC. */
	struct rove_xrc_name *xrc_name;
};

extern const struct ib_device_ops rove_srq_ops;

static inline struct rove_srq *to_rove_srq(struct ib_srq *ib)
{
	return container_of(ib, struct rove_srq, ib);
}

/* For an SRQ or a QP. Raises `*max_sge` to what the slots have room for. */
struct rove_queue *rove_create_receive_queue(const struct ib_device *device,
					     struct ib_udata *udata,
					     u32 entries, u32 *max_sge);

/* With softirqs off. Returns false if the SRQ is empty. */
bool rove_take_from_srq(struct rove_srq *srq, struct rove_receive *receive);

#endif
