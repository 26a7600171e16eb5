/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Every access to registered memory. A cursor walks a scatter list, and checks
 * key, PD, rights and bounds for exactly the bytes that it is to pass. All of
 * this runs under RCU, with softirqs off.
 */
#ifndef ROVE_ACCESS_H
#define ROVE_ACCESS_H

#include "pager.h"
#include "window.h"

/* A page that its table lacks. The pager is only for comparing. */
struct rove_miss {
	const struct rove_pager *pager;
	unsigned long page;
	bool writes;
};

/* Only remote access can go through a window, and so one cursor at a time. */
struct rove_cursor {
	const struct rove_client *qp;
	u32 access;

	/* The entries to come, which user space may be changing. */
	const struct ib_uverbs_sge *list;
	u32 count;
	u32 skip;

	/* What is left of the present entry, beyond the run. */
	struct rove_region *region;
	struct rove_window *locked_window;
	u64 position;
	u32 left;

	/* Contiguous bytes that may be used now. */
	u8 *at;
	u32 run;

	/* Once it has stopped: -EACCES, or -EAGAIN with the miss. */
	int err;
	struct rove_miss miss;
};

static inline void rove_cursor_on_bytes(struct rove_cursor *cursor,
					const void *bytes, u32 length)
{
	*cursor = (struct rove_cursor){ .at = (u8 *)bytes, .run = length };
}

/* Each of these stops at a cursor's first error, and uses the cursors up. */
void rove_check_rights(struct rove_cursor *cursor, u32 length);
/* The pages must be there too. */
void rove_check_memory(struct rove_cursor *cursor, u32 length);
void rove_copy_memory(struct rove_cursor *target, struct rove_cursor *source,
		      u32 length);
/* Adds `operand`, or with `compare` swaps it in. Returns the old value. */
u64 rove_update_word(struct rove_cursor *cursor, u64 operand,
		     const u64 *compare);
/* Returns how many it got: one at most for each entry, if it is on demand. */
u32 rove_get_spans(struct rove_cursor *cursor, u32 length,
		   struct rove_span *spans);

#endif
