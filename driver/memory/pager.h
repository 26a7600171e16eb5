/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The table of an on-demand region: those of its process's pages that an access
 * may use now. It holds no reference to them. The kernel tells us before it
 * frees, moves, cleans or protects one, and we drop it then.
 */
#ifndef ROVE_PAGER_H
#define ROVE_PAGER_H

#include <linux/kref.h>
#include <linux/mmu_notifier.h>
#include <linux/xarray.h>

#include "user.h"

#define ROVE_WRITABLE 1

enum rove_pager_counter {
	ROVE_FAULTED_PAGES,
	ROVE_FAULTS,
	ROVE_INVALIDATED_PAGES,
	ROVE_INVALIDATIONS,
	ROVE_PREFETCHED_PAGES,
	ROVE_PAGER_COUNTERS,
};

/* Pages are numbered from the region's first. A job may outlive the region. */
struct rove_pager {
	/* Addresses, tagged ROVE_WRITABLE. No softirq takes its lock. */
	struct xarray pages;
	unsigned long base;
	unsigned long page_count;

	/* Under that lock. */
	struct list_head loads;
	bool is_closed;

	wait_queue_head_t idle;
	struct mmu_interval_notifier notifier;
	struct rove_user *user;
	const struct cred *cred;
	struct kref kref;
	atomic64_t counters[ROVE_PAGER_COUNTERS];
};

/* The pages from `first` up to `end`. */
struct rove_span {
	struct rove_pager *pager;
	unsigned long first;
	unsigned long end;
	bool writes;
};

/* Pages on their way into the table. An invalidation lowers `end`. */
struct rove_load {
	struct list_head link;
	unsigned long first;
	unsigned long end;
	struct task_struct *worker;
};

/* For the calling process. Returns an error pointer on failure. */
struct rove_pager *rove_open_pager(u64 start, u64 length);
/* After the last access. Ends all loads, and puts the pager. */
void rove_close_pager(struct rove_pager *pager);
void rove_put_pager(struct rove_pager *pager);

/* Takes a reference. Only within an access, which keeps the region alive. */
struct rove_span rove_get_span(struct rove_pager *pager, u64 position,
			       u32 length, bool writes);

/* The answer holds only within an access. */
static inline void *rove_find_page(struct rove_pager *pager, unsigned long page,
				   bool writes)
{
	void *entry = xa_load(&pager->pages, page);

	return writes && !xa_pointer_tag(entry) ? NULL :
						  xa_untag_pointer(entry);
}

/* load.c. Each of these may sleep for any time, which a fatal signal ends. */

/* Moves `first` past the pages that the table has. False if that is all. */
bool rove_skip_loaded(struct rove_span *span);
/* On failure, `first` is the page that failed. */
int rove_load_span(struct rove_span *span, unsigned int gup_flags,
		   enum rove_pager_counter counter);
/* Loads what the process has in memory, writable as far as `writes` allows. */
int rove_load_resident(struct rove_span *span);
/* Cuts the span down to the mapping that `page` lies in. */
void rove_confine_span(struct rove_span *span, unsigned long page);

#endif
