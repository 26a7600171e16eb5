/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Every access to registered memory. A cursor walks a scatter list, and checks
 * key, PD, rights and bounds for exactly the bytes that it is to pass. All of
 * this runs under RCU, and never sleeps.
 */
#ifndef ROVE_ACCESS_H
#define ROVE_ACCESS_H

#include "region.h"

struct rove_cursor {
	struct rove_table *keys;
	const struct ib_pd *pd;
	u32 access;

	/* The entries to come, which user space may be changing. */
	const struct ib_uverbs_sge *list;
	u32 count;
	u32 skip;

	/* What is left of the present entry, beyond the run. */
	struct rove_region *region;
	u64 position;
	u32 left;

	/* Contiguous bytes that may be used now. */
	u8 *at;
	u32 run;

	/* Once it has stopped: -EACCES, as pinned memory is never absent. */
	int err;
};

static inline void rove_cursor_on_bytes(struct rove_cursor *cursor,
					const void *bytes, u32 length)
{
	*cursor = (struct rove_cursor){ .at = (u8 *)bytes, .run = length };
}

static inline void rove_release_cursor(struct rove_cursor *cursor)
{
	if (cursor->region)
		rove_put_region(cursor->region);
	cursor->region = NULL;
}

/* Each of these stops at a cursor's first error, and releases the cursors. */
void rove_check_memory(struct rove_cursor *cursor, u32 length);
void rove_copy_memory(struct rove_cursor *target, struct rove_cursor *source,
		      u32 length);
/* Adds `operand`, or with `compare` swaps it in. Returns the old value. */
u64 rove_update_word(struct rove_cursor *cursor, u64 operand,
		     const u64 *compare);

#endif
