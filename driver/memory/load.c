// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * How pages enter a pager's table: from get_user_pages_remote(). Unlike
 * hmm_range_fault(), it can wait for a userfaultfd, drops the mmap lock during
 * I/O, refuses secret memory, and dirties a page that it gives for writing.
 * Nothing cleans such a page without invalidating it first.
 */
#include <linux/cred.h>
#include <linux/hmm.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

#include "../compat.h"
#include "pager.h"

#define BATCH 64

static unsigned long address_of(const struct rove_pager *pager,
				unsigned long page)
{
	return pager->base + (page << PAGE_SHIFT);
}

static unsigned long batch_size(const struct rove_span *span)
{
	return min_t(unsigned long, span->end - span->first, BATCH);
}

/*
 * Returns an error pointer if the region or its process has gone. Only the
 * owner tells, since other loads can keep the users above zero.
 */
static struct mm_struct *get_mm(struct rove_pager *pager)
{
	struct mm_struct *mm = ERR_PTR(-ENOENT);

	xa_lock(&pager->pages);
	if (!pager->is_closed) {
		mm = pager->notifier.mm;
		if (!rcu_access_pointer(mm->owner) || !mmget_not_zero(mm))
			mm = ERR_PTR(-EFAULT);
	}
	xa_unlock(&pager->pages);
	return mm;
}

static bool begin_load(struct rove_pager *pager, struct rove_load *load)
{
	bool is_open;

	xa_lock(&pager->pages);
	is_open = !pager->is_closed;
	if (is_open)
		list_add(&load->link, &pager->loads);
	xa_unlock(&pager->pages);

	/* Waits out those invalidations that began too early to see the load. */
	if (is_open)
		mmu_interval_read_begin(&pager->notifier);
	return is_open;
}

static void end_load(struct rove_pager *pager, struct rove_load *load)
{
	xa_lock(&pager->pages);
	list_del(&load->link);
	xa_unlock(&pager->pages);
	wake_up(&pager->idle);
}

static long get_pages(struct mm_struct *mm, const struct rove_span *span,
		      unsigned int flags, struct page **pages)
{
	const unsigned long address = address_of(span->pager, span->first);
	const struct vm_area_struct *vma;
	long got = -EFAULT;
	int locked = 1;

	if (mmap_read_lock_killable(mm))
		return -EINTR;
	/* The call would strip an address's tag, and notifiers name none. */
	vma = vma_lookup(mm, address);
	if (vma)
		got = rove_get_user_pages_remote(
			mm, address,
			min(batch_size(span),
			    (vma->vm_end - address) >> PAGE_SHIFT),
			flags | (span->writes ? FOLL_WRITE : 0), pages,
			&locked);
	if (locked)
		mmap_read_unlock(mm);
	return got ?: -EBUSY;
}

/* Enters the pages as far as the load still reaches, and advances the span. */
static int enter(struct rove_span *span, const struct rove_load *load,
		 struct page **pages, unsigned long count, atomic64_t *counter)
{
	XA_STATE(xas, &span->pager->pages, span->first);

	do {
		xas_lock(&xas);
		for (; span->first < min(load->end, load->first + count);
		     span->first++) {
			struct page *page = pages[span->first - load->first];

			if (rove_find_page(span->pager, span->first,
					   span->writes))
				continue;
			xas_set(&xas, span->first);
			xas_store(&xas, xa_tag_pointer(page_address(page),
						       span->writes));
			if (xas_error(&xas))
				break;
			atomic64_inc(counter);
		}
		xas_unlock(&xas);
	} while (xas_nomem(&xas, GFP_KERNEL | __GFP_NOWARN));
	return xas_error(&xas);
}

static int load_batch(struct mm_struct *mm, struct rove_span *span,
		      unsigned int flags, atomic64_t *counter)
{
	struct rove_load load = { .first = span->first,
				  .end = span->first + batch_size(span),
				  .worker = current_work() ? current : NULL };
	struct page *pages[BATCH];
	long got;
	int err;

	if (!begin_load(span->pager, &load))
		return -ENOENT;
	got = get_pages(mm, span, flags, pages);
	err = got < 0 ? got : enter(span, &load, pages, got, counter);
	while (got > 0)
		put_page(pages[--got]);
	end_load(span->pager, &load);
	return err;
}

bool rove_skip_loaded(struct rove_span *span)
{
	while (span->first < span->end &&
	       rove_find_page(span->pager, span->first, span->writes))
		if (!(++span->first % BATCH))
			cond_resched();
	return span->first < span->end;
}

/* So that its memory limit and its disk quota hold. */
static int load_as_process(struct mm_struct *mm, struct rove_span *span,
			   unsigned int flags, atomic64_t *counter)
{
	struct mem_cgroup *payer = get_mem_cgroup_from_mm(mm);
	struct mem_cgroup *our_payer = set_active_memcg(payer);
	const struct cred *our_cred = override_creds(span->pager->cred);
	const int err = load_batch(mm, span, flags, counter);

	revert_creds(our_cred);
	set_active_memcg(our_payer);
	mem_cgroup_put(payer);
	return err;
}

/* The process may exit between batches. */
int rove_load_span(struct rove_span *span, unsigned int gup_flags,
		   enum rove_pager_counter counter)
{
	int err = 0;

	while (!err && rove_skip_loaded(span)) {
		struct mm_struct *mm = get_mm(span->pager);

		if (IS_ERR(mm))
			return PTR_ERR(mm);
		err = load_as_process(mm, span, gup_flags,
				      &span->pager->counters[counter]);
		mmput_async(mm);

		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return err;
}

/* Only a hint, which spares a call for each absent page. */
static int look(const struct rove_span *span, unsigned long *states)
{
	struct hmm_range range = {
		.notifier = &span->pager->notifier,
		.start = address_of(span->pager, span->first),
		.end = address_of(span->pager, span->end),
		.hmm_pfns = states,
	};
	struct mm_struct *mm = get_mm(span->pager);
	int err;

	if (IS_ERR(mm))
		return PTR_ERR(mm);
	do {
		range.notifier_seq = mmu_interval_read_begin(range.notifier);
		err = mmap_read_lock_killable(mm);
		if (err)
			break;
		err = hmm_range_fault(&range);
		mmap_read_unlock(mm);
		cond_resched();
	} while (err == -EBUSY && !fatal_signal_pending(current));
	mmput_async(mm);
	return err;
}

static void load_runs(const struct rove_span *batch,
		      const unsigned long *states)
{
	const unsigned long kind = HMM_PFN_VALID |
				   (batch->writes ? HMM_PFN_WRITE : 0);
	struct rove_span run = { .pager = batch->pager, .end = batch->first };

	while (run.end < batch->end) {
		const unsigned long state = *states & kind;

		run.first = run.end;
		run.writes = state & HMM_PFN_WRITE;
		for (; run.end < batch->end && (*states & kind) == state;
		     states++)
			run.end++;
		if (state & HMM_PFN_VALID)
			rove_load_span(&run, FOLL_NOFAULT,
				       ROVE_PREFETCHED_PAGES);
	}
}

int rove_load_resident(struct rove_span *span)
{
	while (span->first < span->end) {
		unsigned long states[BATCH] = {};
		struct rove_span batch = *span;
		int err;

		batch.end = batch.first + batch_size(span);
		err = fatal_signal_pending(current) ? -EINTR :
						      look(&batch, states);
		if (err)
			return err;
		load_runs(&batch, states);
		span->first = batch.end;
	}
	return 0;
}

void rove_confine_span(struct rove_span *span, unsigned long page)
{
	const unsigned long address = address_of(span->pager, page);
	struct mm_struct *mm = get_mm(span->pager);
	unsigned long before = 0, from_here = 0;

	if (!IS_ERR(mm)) {
		if (!mmap_read_lock_killable(mm)) {
			const struct vm_area_struct *vma =
				vma_lookup(mm, address);

			if (vma) {
				before = (address - vma->vm_start) >>
					 PAGE_SHIFT;
				from_here = (vma->vm_end - address) >>
					    PAGE_SHIFT;
			}
			mmap_read_unlock(mm);
		}
		mmput_async(mm);
	}
	span->first = max(span->first, page - min(before, page));
	span->end = min(span->end, page + from_here);
}
