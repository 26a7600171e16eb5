/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Workers for paging. A job may sleep for ever, so nobody waits for its end. */
#ifndef ROVE_JOB_H
#define ROVE_JOB_H

#include <linux/workqueue.h>

#include "pager.h"

struct rove_job {
	/* Called for each span, until it returns false. */
	bool (*serve)(struct rove_job *job, struct rove_span *span);
	/* Optional. Called last, unless the job was abandoned before it ran. */
	void (*finish)(struct rove_job *job);
	struct rove_waiter __rcu *waiter;
	/* The span whose first page could not be had, if any. */
	const struct rove_span *failed;

	struct rove_lane *lane;
	struct list_head link;
	struct task_struct *worker;
	bool is_abandoned;
	struct work_struct work;

	/* Each with a reference to its pager. */
	u32 count;
	struct rove_span spans[];
};

int rove_init_jobs(void);
void rove_exit_jobs(void);

struct rove_job *rove_alloc_job(u32 most_spans, gfp_t gfp);
void rove_free_job(struct rove_job *job);
/* Takes a job with spans. Returns false, having freed it, if the lane is full. */
bool rove_start_job(struct rove_job *job, enum rove_lane_id lane);
/* For a job that has not finished. It ends soon, or never runs. */
void rove_abandon_job(struct rove_job *job);
/* Fails the load that a worker is in. */
void rove_interrupt_worker(struct task_struct *worker);

#endif
