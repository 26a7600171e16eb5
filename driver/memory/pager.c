// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A pager's life, and how pages leave its table. */
#include "pager.h"

#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "barrier.h"
#include "job.h"

/* The pages that go under one hold of the lock. */
#define DROP_BURST 1024
/* A file system in user space can keep even a killed load for ever. */
#define LOAD_PATIENCE HZ

/*
 * The lock is held until no access can be using the pages. Otherwise a second
 * invalidation would find nothing to do, and let one be freed too soon.
 */
static u64 drop_pages(struct rove_pager *pager, unsigned long first,
		      unsigned long last, bool may_sleep)
{
	XA_STATE(xas, &pager->pages, first);
	u64 total = 0;
	u32 dropped;
	void *entry;

	do {
		dropped = 0;
		/* xas_pause() can skip entries after a deletion. */
		xas_set(&xas, first);
		xas_lock(&xas);
		xas_for_each(&xas, entry, last) {
			xas_store(&xas, NULL);
			if (++dropped == DROP_BURST)
				break;
		}
		if (dropped)
			rove_await_accesses();
		xas_unlock(&xas);

		total += dropped;
		if (may_sleep)
			cond_resched();
	} while (dropped);
	return total;
}

/* The notifier's own sequence would void loads anywhere in the region. */
static void cut_loads(struct rove_pager *pager, unsigned long first,
		      unsigned long last)
{
	struct rove_load *load;

	lockdep_assert_held(&pager->pages.xa_lock);
	list_for_each_entry(load, &pager->loads, link)
		if (first < load->end && last >= load->first)
			load->end = max(first, load->first);
}

static bool invalidate(struct mmu_interval_notifier *notifier,
		       const struct mmu_notifier_range *range,
		       unsigned long sequence)
{
	struct rove_pager *pager =
		container_of(notifier, struct rove_pager, notifier);
	const unsigned long base = pager->base;
	const unsigned long first = PHYS_PFN(max(range->start, base) - base);
	const unsigned long last = PHYS_PFN(range->end - 1 - base);
	u64 dropped;

	xa_lock(&pager->pages);
	mmu_interval_set_seq(notifier, sequence);
	cut_loads(pager, first, last);
	xa_unlock(&pager->pages);

	dropped = drop_pages(pager, first, last,
			     mmu_notifier_range_blockable(range));
	if (dropped) {
		atomic64_add(dropped, &pager->counters[ROVE_INVALIDATED_PAGES]);
		atomic64_inc(&pager->counters[ROVE_INVALIDATIONS]);
	}
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = {
	.invalidate = invalidate,
};

struct rove_pager *rove_open_pager(u64 start, u64 length)
{
	struct rove_pager *pager = kzalloc(sizeof(*pager), GFP_KERNEL_ACCOUNT);
	unsigned long size;
	int err = -ENOMEM;

	if (!pager)
		return ERR_PTR(err);
	xa_init_flags(&pager->pages, XA_FLAGS_ACCOUNT);
	INIT_LIST_HEAD(&pager->loads);
	init_waitqueue_head(&pager->idle);
	kref_init(&pager->kref);
	pager->base = start & PAGE_MASK;
	size = min_t(u64, offset_in_page(start) + length, ULONG_MAX);
	pager->page_count = PHYS_PFN(size - 1) + 1;

	pager->cred = get_current_cred();
	pager->user = rove_get_user();
	if (pager->user)
		err = mmu_interval_notifier_insert(&pager->notifier,
						   current->mm, pager->base,
						   size, &notifier_ops);
	if (!err)
		return pager;
	rove_put_pager(pager);
	return ERR_PTR(err);
}

void rove_close_pager(struct rove_pager *pager)
{
	struct rove_load *load;

	xa_lock(&pager->pages);
	pager->is_closed = true;
	cut_loads(pager, 0, ULONG_MAX);
	list_for_each_entry(load, &pager->loads, link)
		if (load->worker)
			rove_interrupt_worker(load->worker);
	xa_unlock(&pager->pages);

	wait_event_timeout(pager->idle, list_empty(&pager->loads),
			   LOAD_PATIENCE);
	mmu_interval_notifier_remove(&pager->notifier);
	drop_pages(pager, 0, ULONG_MAX, true);
	/* A load that ran out of memory may have left empty nodes. */
	xa_destroy(&pager->pages);
	rove_put_pager(pager);
}

static void free_pager(struct kref *kref)
{
	struct rove_pager *pager = container_of(kref, struct rove_pager, kref);

	rove_put_user(pager->user);
	put_cred(pager->cred);
	kfree(pager);
}

void rove_put_pager(struct rove_pager *pager)
{
	kref_put(&pager->kref, free_pager);
}

struct rove_span rove_get_span(struct rove_pager *pager, u64 position,
			       u32 length, bool writes)
{
	const u64 first = position >> PAGE_SHIFT;
	const u64 end = length ? ((position + length - 1) >> PAGE_SHIFT) + 1 :
				 first;

	kref_get(&pager->kref);
	return (struct rove_span){ pager, first, end, writes };
}
