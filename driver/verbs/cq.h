/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef ROVE_CQ_H
#define ROVE_CQ_H

#include "../transport/host.h"
#include "queue.h"

struct rove_cq {
	struct ib_cq ib;
	struct mutex resize_mutex;
	/* Held by producers, and so across the completion handler. */
	spinlock_t lock;
	struct rove_ring ring;
	struct rove_queue *queue;
	bool has_overflowed;
	/* IB_CQ_SOLICITED and IB_CQ_NEXT_COMP. The handler may set them. */
	atomic_t armed;
};

extern const struct ib_device_ops rove_cq_ops;

static inline struct rove_cq *to_rove_cq(struct ib_cq *ib)
{
	return container_of(ib, struct rove_cq, ib);
}

/* With softirqs off. Returns false if the CQ has overflowed, now or before. */
bool rove_add_completion(struct rove_cq *cq, struct ib_qp *qp,
			 const struct rove_completion *completion);

#endif
