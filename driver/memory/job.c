// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "job.h"

#include <linux/sched/signal.h>
#include <linux/slab.h>

/* For one user. Each side of a QP has one fault at most, which bounds those. */
static const struct {
	u32 workers;
	u32 spans;
} limits[ROVE_LANES] = {
	[ROVE_FAULT_LANE] = { 64, U32_MAX },
	[ROVE_ADVICE_LANE] = { 4, 1 << 16 },
};

/* For all lanes, and each job's place and worker. */
static DEFINE_SPINLOCK(jobs_lock);
static struct workqueue_struct *workers;

int rove_init_jobs(void)
{
	workers = alloc_workqueue("rove_paging", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return workers ? 0 : -ENOMEM;
}

void rove_exit_jobs(void)
{
	destroy_workqueue(workers);
}

void rove_interrupt_worker(struct task_struct *worker)
{
	send_sig(SIGKILL, worker, 1);
}

/* Only a fatal signal ends the wait for a userfaultfd or a page's lock. */
static bool serve_interruptibly(struct rove_job *job, struct rove_span *span)
{
	bool goes_on;

	allow_kernel_signal(SIGKILL);
	goes_on = !READ_ONCE(job->is_abandoned) && job->serve(job, span);
	disallow_signal(SIGKILL);
	return goes_on;
}

static void hand_on_worker(struct rove_job *job)
{
	struct rove_lane *lane = job->lane;
	struct rove_job *next;

	spin_lock_bh(&jobs_lock);
	lane->spans -= job->count;
	next = list_first_entry_or_null(&lane->waiting, struct rove_job, link);
	if (next) {
		list_del_init(&next->link);
		queue_work(workers, &next->work);
	} else {
		lane->workers--;
	}
	spin_unlock_bh(&jobs_lock);
}

static void work_on(struct work_struct *work)
{
	struct rove_job *job = container_of(work, struct rove_job, work);
	u32 i;

	spin_lock_bh(&jobs_lock);
	job->worker = current;
	spin_unlock_bh(&jobs_lock);

	for (i = 0; i < job->count && serve_interruptibly(job, &job->spans[i]);
	     i++)
		cond_resched();
	if (job->finish)
		job->finish(job);
	hand_on_worker(job);
	rove_free_job(job);
}

struct rove_job *rove_alloc_job(u32 most_spans, gfp_t gfp)
{
	struct rove_job *job = kvzalloc(struct_size(job, spans, most_spans),
					gfp | __GFP_NOWARN);

	if (job) {
		INIT_LIST_HEAD(&job->link);
		INIT_WORK(&job->work, work_on);
	}
	return job;
}

void rove_free_job(struct rove_job *job)
{
	while (job->count)
		rove_put_pager(job->spans[--job->count].pager);
	kvfree(job);
}

bool rove_start_job(struct rove_job *job, enum rove_lane_id id)
{
	struct rove_lane *lane = &job->spans[0].pager->user->lanes[id];

	spin_lock_bh(&jobs_lock);
	if (job->count > limits[id].spans - lane->spans) {
		spin_unlock_bh(&jobs_lock);
		rove_free_job(job);
		return false;
	}
	job->lane = lane;
	lane->spans += job->count;
	if (lane->workers < limits[id].workers) {
		lane->workers++;
		queue_work(workers, &job->work);
	} else {
		list_add_tail(&job->link, &lane->waiting);
	}
	spin_unlock_bh(&jobs_lock);
	return true;
}

void rove_abandon_job(struct rove_job *job)
{
	bool was_waiting;

	spin_lock_bh(&jobs_lock);
	RCU_INIT_POINTER(job->waiter, NULL);
	WRITE_ONCE(job->is_abandoned, true);
	was_waiting = !list_empty(&job->link);
	if (was_waiting) {
		list_del(&job->link);
		job->lane->spans -= job->count;
	} else if (job->worker) {
		rove_interrupt_worker(job->worker);
	}
	spin_unlock_bh(&jobs_lock);

	if (was_waiting)
		rove_free_job(job);
}
