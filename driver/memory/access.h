/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Every access to registered memory. A cursor walks a scatter list, and checks
 * key, PD, rights and bounds for exactly the bytes that it is to pass. All of
 * this runs under RCU, with softirqs off.
 */
#ifndef ROVE_ACCESS_H
#define ROVE_ACCESS_H

#include "../bytes/bytes.h"
#include "fast.h"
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
	/* A window's or a fast region's, which cannot change meanwhile. */
	struct rove_key *held;
	u64 position;
	u32 left;

	/* Contiguous bytes that may be used now. */
	u8 *at;
	u32 run;

	/* Once it has stopped: -EACCES with the check, or -EAGAIN with the
	 * miss. */
	int err;
	union {
		const char *check;
		struct rove_miss miss;
	};
};

/* NULL if it is not there, and for a region of the kernel's. */
static inline u8 *rove_page_of(const struct rove_region *region, u64 position,
			       u32 access)
{
	if (likely(region->pages))
		return region->pages[position >> PAGE_SHIFT];
	return region->pager ?
		       rove_find_page(region->pager, position >> PAGE_SHIFT,
				      access & ROVE_WRITING_ACCESS) :
		       NULL;
}

/*
 * The short way, within an access: for bytes of one entry that lie in one page
 * that is there. Returns NULL for all else, which a cursor must judge.
 */
static __always_inline u8 *rove_find_bytes(const struct rove_client *qp,
					   u32 access,
					   const struct ib_uverbs_sge *entry,
					   u32 skip, u32 length)
{
	const u64 address = READ_ONCE(entry->addr) + skip;
	const u32 value = READ_ONCE(entry->lkey);
	struct rove_key *key = rove_find_key(qp->keys, value);
	u64 position;
	u8 *page;

	if (!key || key->kind != ROVE_REGION || key->value != value ||
	    key->pd != qp->pd ||
	    (u64)skip + length > READ_ONCE(entry->length) ||
	    rove_key_room(key, access, address) < length)
		return NULL;
	position = rove_key_position(key, address);
	if (offset_in_page(position) + length > PAGE_SIZE)
		return NULL;
	page = rove_page_of(rove_region_of(key), position, access);
	return page ? page + offset_in_page(position) : NULL;
}

/* Programs wait for a message by polling its last byte or word. */
#define ROVE_TAIL_SIZE 8

static inline void rove_copy_tail_last(u8 *to, const u8 *from, u32 length)
{
	if (length < ROVE_TAIL_SIZE) {
		smp_wmb(); /* pairs with the poller's own barrier */
		memcpy(to, from, length);
		return;
	}
	length -= ROVE_TAIL_SIZE;
	rove_copy_bytes(to, from, length);
	smp_wmb();
	memcpy(to + length, from + length, ROVE_TAIL_SIZE);
}

static inline void rove_cursor_on_bytes(struct rove_cursor *cursor,
					const void *bytes, u32 length)
{
	*cursor = (struct rove_cursor){ .at = (u8 *)bytes, .run = length };
}

/* Each of these stops at a cursor's first error, and uses the cursors up. */
void rove_check_rights(struct rove_cursor *cursor, u32 length);
/* Of the first entry's key, whatever the range. */
void rove_check_key(struct rove_cursor *cursor);
/* The pages must be there too. */
void rove_check_memory(struct rove_cursor *cursor, u32 length);
void rove_copy_memory(struct rove_cursor *target, struct rove_cursor *source,
		      u32 length);
/* Into plain bytes. Continues the CRC32 over them, and returns it. */
u32 rove_read_memory(u8 *to, struct rove_cursor *source, u32 length, u32 crc);
/* Adds `operand`, or with `compare` swaps it in. Returns the old value. */
u64 rove_update_word(struct rove_cursor *cursor, u64 operand,
		     const u64 *compare);
/* In one store, which follows all earlier ones. */
void rove_write_word(struct rove_cursor *cursor, __be64 bytes);
/* Returns how many it got: one at most for each entry, if it is on demand. */
u32 rove_get_spans(struct rove_cursor *cursor, u32 length,
		   struct rove_span *spans);

#endif
