// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "access.h"

#include "barrier.h"

static bool writes(const struct rove_cursor *cursor)
{
	return cursor->access & ROVE_WRITING_ACCESS;
}

/* sparse cannot follow a lock that is only at times kept. */
static void lock_window(struct rove_cursor *cursor, struct rove_window *window)
{
	spin_lock(&window->lock);
	__release(&window->lock);
	cursor->locked_window = window;
}

static void unlock_window(struct rove_cursor *cursor)
{
	struct rove_window *window = cursor->locked_window;

	if (likely(!window))
		return;
	cursor->locked_window = NULL;
	__acquire(&window->lock);
	spin_unlock(&window->lock);
}

/* Moves to an address, and returns how many bytes the key opens from there. */
static u64 seek(struct rove_cursor *cursor, u32 value, u64 address)
{
	struct rove_key *key = rove_find_key(cursor->qp->keys, value);

	unlock_window(cursor);
	if (!key || key->pd != cursor->qp->pd)
		return 0;

	if (likely(!key->is_window)) {
		cursor->region = rove_region_of(key);
	} else if (cursor->access & ROVE_REMOTE_ACCESS) {
		lock_window(cursor, rove_window_of(key));
		if (!rove_window_serves(cursor->locked_window, cursor->qp))
			return 0;
		cursor->region = cursor->locked_window->region;
	} else {
		return 0;
	}
	cursor->position = rove_key_position(key, address);
	return key->value == value ?
		       rove_key_room(key, cursor->access, address) :
		       0;
}

/* Moves to the next entry with bytes in it, and takes up to `wanted`. */
static u64 next_entry(struct rove_cursor *cursor, u32 wanted)
{
	while (cursor->count) {
		const struct ib_uverbs_sge *entry = cursor->list++;
		const u32 length = READ_ONCE(entry->length);
		const u32 skip = cursor->skip;

		cursor->count--;
		cursor->skip -= min(skip, length);
		if (skip < length) {
			cursor->left = min(length - skip, wanted);
			return seek(cursor, READ_ONCE(entry->lkey),
				    READ_ONCE(entry->addr) + skip);
		}
	}
	return 0;
}

static bool open_entry(struct rove_cursor *cursor, u32 wanted)
{
	const u64 room = next_entry(cursor, wanted);

	if (likely(room && room >= cursor->left))
		return true;
	cursor->err = -EACCES;
	return false;
}

static u8 *find_page(struct rove_cursor *cursor)
{
	const struct rove_region *region = cursor->region;
	u8 *bytes = rove_page_of(region, cursor->position, cursor->access);

	if (unlikely(!bytes)) {
		cursor->err = -EAGAIN;
		cursor->miss =
			(struct rove_miss){ region->pager,
					    cursor->position >> PAGE_SHIFT,
					    writes(cursor) };
	}
	return bytes;
}

/* Makes `run` nonzero. `wanted` is all that the access has yet to pass. */
static bool refill(struct rove_cursor *cursor, u32 wanted)
{
	if (cursor->run)
		return true;
	if (!cursor->left && !open_entry(cursor, wanted))
		return false;

	if (cursor->region->pages || cursor->region->pager) {
		const u32 offset = offset_in_page(cursor->position);
		u8 *page = find_page(cursor);

		if (!page)
			return false;
		cursor->at = page + offset;
		cursor->run = min_t(u32, cursor->left, PAGE_SIZE - offset);
	} else {
		cursor->at = (u8 *)(uintptr_t)cursor->position;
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

void rove_check_rights(struct rove_cursor *cursor, u32 length)
{
	length -= cursor->run;
	rove_begin_access();
	while (length && open_entry(cursor, length))
		length -= cursor->left;
	unlock_window(cursor);
	rove_end_access();
}

static bool has_entry_pages(struct rove_cursor *cursor)
{
	while (cursor->left && refill(cursor, cursor->left))
		pass(cursor, cursor->run);
	return !cursor->err;
}

void rove_check_memory(struct rove_cursor *cursor, u32 length)
{
	length -= cursor->run;
	rove_begin_access();
	while (length && open_entry(cursor, length)) {
		length -= cursor->left;
		if (cursor->region->pager && !has_entry_pages(cursor))
			break;
	}
	unlock_window(cursor);
	rove_end_access();
}

void rove_copy_memory(struct rove_cursor *target, struct rove_cursor *source,
		      u32 length)
{
	rove_begin_access();
	while (length && refill(source, length) && refill(target, length)) {
		u32 step = min(source->run, target->run);

		if (step == length || length <= ROVE_TAIL_SIZE) {
			rove_copy_tail_last(target->at, source->at, step);
		} else {
			step = min(step, length - ROVE_TAIL_SIZE);
			rove_copy_bytes(target->at, source->at, step);
		}
		pass(target, step);
		pass(source, step);
		length -= step;
	}
	unlock_window(source);
	unlock_window(target);
	rove_end_access();
}

u32 rove_read_memory(u8 *to, struct rove_cursor *source, u32 length, u32 crc)
{
	rove_begin_access();
	while (length && refill(source, length)) {
		const u32 step = source->run;

		crc = rove_copy_crc32(crc, to, source->at, step);
		pass(source, step);
		to += step;
		length -= step;
	}
	unlock_window(source);
	rove_end_access();
	return crc;
}

u64 rove_update_word(struct rove_cursor *cursor, u64 operand,
		     const u64 *compare)
{
	u64 original = 0;

	rove_begin_access();
	if (refill(cursor, sizeof(u64))) {
		atomic64_t *word = (atomic64_t *)cursor->at;

		/* A zero-based key can put an even address off a word. */
		if (!IS_ALIGNED((uintptr_t)word, sizeof(u64)))
			cursor->err = -EACCES;
		else if (compare)
			original = atomic64_cmpxchg(word, *compare, operand);
		else
			original = atomic64_fetch_add(operand, word);
	}
	unlock_window(cursor);
	rove_end_access();
	return original;
}

/* An entry that overruns its key is refused only when its turn comes. */
u32 rove_get_spans(struct rove_cursor *cursor, u32 length,
		   struct rove_span *spans)
{
	u32 count = 0;
	u64 room;

	rove_begin_access();
	while (length && (room = next_entry(cursor, length))) {
		if (cursor->region->pager)
			spans[count++] = rove_get_span(
				cursor->region->pager, cursor->position,
				min_t(u64, cursor->left, room), writes(cursor));
		length -= cursor->left;
	}
	unlock_window(cursor);
	rove_end_access();
	return count;
}
