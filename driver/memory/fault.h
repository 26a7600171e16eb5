/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Turns a miss into faults, and tells the QP when the last one is served. */
#ifndef ROVE_FAULT_H
#define ROVE_FAULT_H

#include "access.h"

struct rove_job;

/*
 * One side of a QP, under whose lock all of this is used. It is freed after a
 * grace period.
 */
struct rove_waiter {
	/* Called under RCU. Takes the lock, and rove_end_wait(). */
	void (*resume)(struct rove_waiter *waiter, const struct rove_job *job);
	struct rove_job *job;
	/* What the last job could not get. */
	struct rove_miss failure;
};

/*
 * Faults in the cursor's next `length` bytes, or as many as it has. Returns
 * false if no resume will follow.
 */
bool rove_raise_faults(struct rove_waiter *waiter, struct rove_cursor *cursor,
		       u32 length);
/* Returns false if the waiter has given the job up. */
bool rove_end_wait(struct rove_waiter *waiter, const struct rove_job *job);
void rove_give_up_wait(struct rove_waiter *waiter);
/* Whether the last job failed at this very page. It says so once. */
bool rove_take_failure(struct rove_waiter *waiter,
		       const struct rove_miss *miss);

#endif
