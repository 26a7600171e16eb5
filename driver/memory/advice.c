// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "advice.h"

#include "barrier.h"
#include "job.h"
#include "region.h"

#define STEP_PAGES 512

static int get_span(struct rove_key *key, const struct ib_pd *pd,
		    enum ib_uverbs_advise_mr_advice advice,
		    const struct ib_sge *entry, struct rove_span *span)
{
	bool writes = advice == IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE;

	if (!key || READ_ONCE(key->value) != entry->lkey)
		return rove_refuse(pd->device, -ENOENT, "advice: unknown lkey");
	if (key->pd != pd)
		return rove_refuse(pd->device, -EPERM, "advice: another PD");
	if (key->kind != ROVE_REGION)
		return rove_refuse(pd->device, -EINVAL, "advice: a window");
	if (!rove_region_of(key)->pager)
		return rove_refuse(pd->device, -ENOENT, "advice: pinned");
	if (writes && !(key->access & IB_ACCESS_LOCAL_WRITE))
		return rove_refuse(pd->device, -EPERM, "advice: read-only");
	if (rove_key_room(key, 0, entry->addr) < entry->length)
		return rove_refuse(pd->device, -EFAULT, "advice: bounds");

	if (advice == IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT)
		writes = key->access & IB_ACCESS_LOCAL_WRITE;
	*span = rove_get_span(rove_region_of(key)->pager,
			      rove_key_position(key, entry->addr),
			      entry->length, writes);
	return 0;
}

static int add_span(struct rove_job *job, struct rove_keys *keys,
		    const struct ib_pd *pd,
		    enum ib_uverbs_advise_mr_advice advice,
		    const struct ib_sge *entry)
{
	int err;

	local_bh_disable();
	rcu_read_lock();
	rove_begin_access();
	err = get_span(rove_find_key(keys, entry->lkey), pd, advice, entry,
		       &job->spans[job->count]);
	rove_end_access();
	rcu_read_unlock();
	local_bh_enable();

	job->count += !err;
	return err;
}

static int prefetch_span(struct rove_span *span, bool may_fault)
{
	int err = may_fault ? rove_load_span(span, 0, ROVE_PREFETCHED_PAGES) :
			      rove_load_resident(span);

	/* The manual knows no other ways for a page to fail. */
	if (err && err != -ENOENT && err != -ENOMEM && err != -EINTR)
		return -EFAULT;
	return err;
}

/* Nobody is left to hear of an error. */
static bool serve_prefetch(struct rove_job *job, struct rove_span *span)
{
	prefetch_span(span, true);
	return true;
}

static bool serve_resident(struct rove_job *job, struct rove_span *span)
{
	prefetch_span(span, false);
	return true;
}

/* In steps, since the device's removal waits for this system call. */
static int prefetch_now(const struct ib_pd *pd, struct rove_span *span,
			bool may_fault)
{
	const unsigned long end = span->end;
	int err = 0;

	while (!err && span->first < end) {
		if (mutex_is_locked(&pd->device->unregistration_lock))
			return -EIO;
		span->end = min(end, span->first + STEP_PAGES);
		err = prefetch_span(span, may_fault);
	}
	return err;
}

int rove_advise(struct rove_keys *keys, const struct ib_pd *pd,
		enum ib_uverbs_advise_mr_advice advice, u32 flags,
		const struct ib_sge *list, u32 count)
{
	const bool may_fault = advice !=
			       IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT;
	struct rove_job *job;
	int err = 0;
	u32 i;

	if (advice > IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT)
		return rove_refuse(pd->device, -EOPNOTSUPP, "advice: kind");
	job = rove_alloc_job(count, GFP_KERNEL_ACCOUNT);
	if (!job)
		return -ENOMEM;
	for (i = 0; i < count && !err; i++)
		err = add_span(job, keys, pd, advice, &list[i]);

	if (!err && count && !(flags & IB_UVERBS_ADVISE_MR_FLAG_FLUSH)) {
		job->serve = may_fault ? serve_prefetch : serve_resident;
		if (rove_start_job(job, ROVE_ADVICE_LANE))
			return 0;
		return rove_refuse(pd->device, -ENOMEM,
				   "advice: too much waits");
	}
	for (i = 0; i < count && !err; i++)
		err = prefetch_now(pd, &job->spans[i], may_fault);
	rove_free_job(job);
	return err;
}
