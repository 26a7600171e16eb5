// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fault.h"

#include "job.h"

/* The most that a fault grows to. */
#define WIDEST 512

/* The pages in the table from `page` on, in a direction. */
static unsigned long run_from(const struct rove_span *span, unsigned long page,
			      long step)
{
	unsigned long run = 0;

	for (; run < WIDEST && rove_find_page(span->pager, page, span->writes);
	     page += step)
		run++;
	return run;
}

/*
 * The table is the record of past access. A fault that continues a run of pages
 * grows to the length of that run, upwards or downwards. So any number of
 * streams double their faults, and a random access gets what it asks for.
 */
static struct rove_span widen(const struct rove_span *demand)
{
	const unsigned long below = run_from(demand, demand->first - 1, -1);
	const unsigned long above = run_from(demand, demand->end, 1);
	struct rove_span wide = *demand;

	wide.first = min(demand->first, demand->end - min(above, demand->end));
	wide.end = clamp(demand->first + below, demand->end,
			 demand->pager->page_count);
	return wide;
}

/* Pages that nobody has asked for may fail, and are not waited for. */
static void load_around(struct rove_span wide, const struct rove_span *demand)
{
	struct rove_span before = wide, after = wide;

	before.end = demand->first;
	after.first = demand->end;
	if (rove_skip_loaded(&before)) {
		rove_confine_span(&before, demand->first);
		rove_load_span(&before, FOLL_NOWAIT, ROVE_FAULTED_PAGES);
	}
	if (rove_skip_loaded(&after)) {
		rove_confine_span(&after, demand->end - 1);
		rove_load_span(&after, FOLL_NOWAIT, ROVE_FAULTED_PAGES);
	}
}

static bool serve_fault(struct rove_job *job, struct rove_span *span)
{
	struct rove_span demand, wide;
	int err;

	if (!rove_skip_loaded(span))
		return true;
	atomic64_inc(&span->pager->counters[ROVE_FAULTS]);
	demand = *span;
	wide = widen(&demand);

	err = rove_load_span(span, 0, ROVE_FAULTED_PAGES);
	if (!err)
		load_around(wide, &demand);
	else if (err != -EINTR)
		job->failed = span;
	return !err;
}

static void resume(struct rove_job *job)
{
	struct rove_waiter *waiter;

	rcu_read_lock();
	waiter = rcu_dereference(job->waiter);
	if (waiter)
		waiter->resume(waiter, job);
	rcu_read_unlock();
}

bool rove_raise_faults(struct rove_waiter *waiter, struct rove_cursor *cursor,
		       u32 length)
{
	struct rove_job *job;

	if (waiter->job)
		return true;
	job = rove_alloc_job(cursor->count, GFP_ATOMIC);
	if (!job)
		return false;
	job->count = rove_get_spans(cursor, length, job->spans);
	if (!job->count) {
		rove_free_job(job);
		return false;
	}

	job->serve = serve_fault;
	job->finish = resume;
	RCU_INIT_POINTER(job->waiter, waiter);
	waiter->failure.pager = NULL;
	waiter->job = rove_start_job(job, ROVE_FAULT_LANE) ? job : NULL;
	return waiter->job;
}

bool rove_end_wait(struct rove_waiter *waiter, const struct rove_job *job)
{
	const struct rove_span *failed = job->failed;

	if (waiter->job != job)
		return false;
	waiter->job = NULL;
	if (failed)
		waiter->failure = (struct rove_miss){ failed->pager,
						      failed->first,
						      failed->writes };
	return true;
}

void rove_give_up_wait(struct rove_waiter *waiter)
{
	if (waiter->job)
		rove_abandon_job(waiter->job);
	waiter->job = NULL;
	waiter->failure.pager = NULL;
}

bool rove_take_failure(struct rove_waiter *waiter, const struct rove_miss *miss)
{
	struct rove_miss *failure = &waiter->failure;

	if (failure->pager != miss->pager || failure->page != miss->page ||
	    failure->writes != miss->writes)
		return false;
	failure->pager = NULL;
	return true;
}
