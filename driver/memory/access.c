// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "access.h"

/* Programs wait for a message by polling its last byte or word. */
#define TAIL_SIZE 8

static bool allows(const struct rove_region *region,
		   const struct rove_cursor *cursor, u64 address, u32 length)
{
	const u64 offset = address - region->iova;

	return region->pd == cursor->pd &&
	       (region->access & cursor->access) == cursor->access &&
	       offset < region->length && length <= region->length - offset;
}

/* Moves to the next entry with bytes in it, and takes up to `wanted`. */
static bool open_entry(struct rove_cursor *cursor, u32 wanted)
{
	rove_release_cursor(cursor);

	while (cursor->count) {
		const struct ib_uverbs_sge *entry = cursor->list++;
		const u32 length = READ_ONCE(entry->length);
		struct rove_region *region;
		u64 address;

		cursor->count--;
		if (cursor->skip >= length) {
			cursor->skip -= length;
			continue;
		}
		address = READ_ONCE(entry->addr) + cursor->skip;
		cursor->left = min(length - cursor->skip, wanted);
		cursor->skip = 0;

		region = rove_get_region(cursor->keys, READ_ONCE(entry->lkey));
		cursor->region = region;
		if (!region || !allows(region, cursor, address, cursor->left))
			break;
		cursor->position = address - region->iova + region->page_offset;
		return true;
	}
	cursor->err = -EACCES;
	return false;
}

/* Makes `run` nonzero. `wanted` is all that the access has yet to pass. */
static bool refill(struct rove_cursor *cursor, u32 wanted)
{
	u64 position;

	if (cursor->run)
		return true;
	if (!cursor->left && !open_entry(cursor, wanted))
		return false;

	position = cursor->position;
	if (cursor->region->pages) {
		cursor->at = cursor->region->pages[position >> PAGE_SHIFT] +
			     offset_in_page(position);
		cursor->run = min_t(u32, cursor->left,
				    PAGE_SIZE - offset_in_page(position));
	} else {
		cursor->at = (u8 *)(uintptr_t)position;
		cursor->run = cursor->left;
	}
	cursor->position += cursor->run;
	cursor->left -= cursor->run;
	return true;
}

static void pass(struct rove_cursor *cursor, u32 length)
{
	cursor->at += length;
	cursor->run -= length;
}

void rove_check_memory(struct rove_cursor *cursor, u32 length)
{
	length -= cursor->run;
	while (length && open_entry(cursor, length))
		length -= cursor->left;
	rove_release_cursor(cursor);
}

void rove_copy_memory(struct rove_cursor *target, struct rove_cursor *source,
		      u32 length)
{
	while (length && refill(source, length) && refill(target, length)) {
		u32 step = min(source->run, target->run);

		if (length > TAIL_SIZE)
			step = min(step, length - TAIL_SIZE);
		else
			smp_wmb(); /* pairs with the poller's own barrier */
		memcpy(target->at, source->at, step);
		pass(target, step);
		pass(source, step);
		length -= step;
	}
	rove_release_cursor(target);
	rove_release_cursor(source);
}

u64 rove_update_word(struct rove_cursor *cursor, u64 operand,
		     const u64 *compare)
{
	u64 original = 0;

	if (refill(cursor, sizeof(u64))) {
		atomic64_t *word = (atomic64_t *)cursor->at;

		/* A zero-based region can put an even address off a word. */
		if (!IS_ALIGNED((uintptr_t)word, sizeof(u64)))
			cursor->err = -EACCES;
		else if (compare)
			original = atomic64_cmpxchg(word, *compare, operand);
		else
			original = atomic64_fetch_add(operand, word);
	}
	rove_release_cursor(cursor);
	return original;
}
