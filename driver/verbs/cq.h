/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef ROVE_CQ_H
#define ROVE_CQ_H

#include "../transport/host.h"
#include "queue.h"

/* What the slots of a CQ hold. */
enum rove_cq_format {
	ROVE_PLAIN_WC,
	ROVE_STAMPED_WC,
	ROVE_KERNEL_WC,
};

/* Holds back a CQ's event until there are so many completions, or so long. */
struct rove_moderation {
	/* Zero while it is off. */
	u16 count;
	u16 period_us;
	u16 pending;
	struct hrtimer timer;
};

struct rove_cq {
	struct ib_cq ib;
	struct mutex resize_mutex;
	/* Held by producers, and so across the completion handler. */
	spinlock_t lock;
	struct rove_ring ring;
	struct rove_queue *queue;
	u8 format;
	/* Then a full CQ loses completions, and does not fail. */
	bool ignores_overrun;
	bool has_overflowed;
	/* IB_CQ_SOLICITED and IB_CQ_NEXT_COMP. The handler may set them. */
	atomic_t armed;
	struct rove_moderation moderation;
};

extern const struct ib_device_ops rove_cq_ops;

static inline struct rove_cq *to_rove_cq(struct ib_cq *ib)
{
	return container_of(ib, struct rove_cq, ib);
}

/* With softirqs off. Returns false if the CQ has overflowed, now or before. */
bool rove_add_completion(struct rove_cq *cq, struct ib_qp *qp,
			 const struct rove_completion *completion);
/* With the lock. Disarms the CQ, and raises its completion event. */
void rove_announce(struct rove_cq *cq);

/* moderation.c */
void rove_init_moderation(struct rove_cq *cq);
void rove_stop_moderation(struct rove_cq *cq);
int rove_modify_cq(struct ib_cq *ib, u16 count, u16 period_us);
/* With the lock, in place of rove_announce(). */
void rove_moderate(struct rove_cq *cq);

#endif
