// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "access.h"

#include "barrier.h"

static bool writes(const struct rove_cursor *cursor)
{
	return cursor->access & ROVE_WRITING_ACCESS;
}

static void let_go(struct rove_cursor *cursor)
{
	struct rove_key *key = cursor->held;

	if (likely(!key))
		return;
	cursor->held = NULL;
	if (key->kind == ROVE_FAST_REGION) {
		rove_leave_fast(rove_fast_of(key));
	} else {
		__acquire(&rove_window_of(key)->lock);
		spin_unlock(&rove_window_of(key)->lock);
	}
}

/* Finds the region of a key that can change. Returns the check that fails. */
static const char *hold(struct rove_cursor *cursor, struct rove_key *key)
{
	struct rove_window *window = rove_window_of(key);

	if (key->kind == ROVE_FAST_REGION) {
		if (!rove_enter_fast(rove_fast_of(key)))
			return "the region is not registered";
		cursor->held = key;
		return NULL;
	}
	if (!(cursor->access & ROVE_REMOTE_ACCESS))
		return "a window's key is not for local use";

	spin_lock(&window->lock);
	/* sparse cannot follow a lock that is only at times kept. */
	__release(&window->lock);
	cursor->held = key;
	cursor->region = window->region;
	return rove_window_serves(window, cursor->qp) ?
		       NULL :
		       "the window is not bound, or by another QP";
}

static struct rove_key *deny(struct rove_cursor *cursor, const char *check)
{
	cursor->check = check;
	return NULL;
}

/* Returns NULL if the key does not allow such an access. */
static __always_inline struct rove_key *open_key(struct rove_cursor *cursor,
						 u32 value)
{
	struct rove_key *key = rove_find_key(cursor->qp->keys, value);

	let_go(cursor);
	/* Any user can read why, and must not learn of a near miss. */
	if (!key || key->pd != cursor->qp->pd)
		return deny(cursor, "the PD has no such key");
	cursor->region = rove_region_of(key);
	if (unlikely(key->kind != ROVE_REGION) &&
	    (cursor->check = hold(cursor, key)))
		return NULL;
	if (key->value != value)
		return deny(cursor, "the key's low byte is wrong");
	if ((key->access & cursor->access) != cursor->access)
		return deny(cursor, "the key lacks that right");
	return key;
}

/* Moves to an address, and returns how many bytes the key opens from there. */
static u64 seek(struct rove_cursor *cursor, u32 value, u64 address)
{
	const struct rove_key *key = open_key(cursor, value);

	if (!key)
		return 0;
	cursor->check = "the range is outside the key's";
	cursor->position = rove_key_position(key, address);
	return rove_key_room(key, 0, address);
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
	cursor->check = "the scatter list is too short";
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
	} else if (cursor->region->key.kind == ROVE_FAST_REGION) {
		cursor->run = cursor->left;
		cursor->at = rove_find_fast_bytes(rove_fast_of(cursor->held),
						  cursor->position,
						  &cursor->run);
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
	let_go(cursor);
	rove_end_access();
}

void rove_check_key(struct rove_cursor *cursor)
{
	rove_begin_access();
	if (!open_key(cursor, cursor->list->lkey))
		cursor->err = -EACCES;
	let_go(cursor);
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
	let_go(cursor);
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
	let_go(source);
	let_go(target);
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
	let_go(source);
	rove_end_access();
	return crc;
}

static atomic64_t *find_word(struct rove_cursor *cursor)
{
	if (!refill(cursor, sizeof(u64)))
		return NULL;
	/* A zero-based key can put an even address off a word. */
	if (IS_ALIGNED((uintptr_t)cursor->at, sizeof(u64)))
		return (atomic64_t *)cursor->at;
	cursor->err = -EACCES;
	cursor->check = "the word is not aligned in memory";
	return NULL;
}

u64 rove_update_word(struct rove_cursor *cursor, u64 operand,
		     const u64 *compare)
{
	atomic64_t *word;
	u64 original = 0;

	rove_begin_access();
	word = find_word(cursor);
	if (word)
		original = compare ? atomic64_cmpxchg(word, *compare, operand) :
				     atomic64_fetch_add(operand, word);
	let_go(cursor);
	rove_end_access();
	return original;
}

void rove_write_word(struct rove_cursor *cursor, __be64 bytes)
{
	atomic64_t *word;

	rove_begin_access();
	word = find_word(cursor);
	if (word)
		atomic64_set_release(word, (__force s64)bytes);
	let_go(cursor);
	rove_end_access();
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
	let_go(cursor);
	rove_end_access();
	return count;
}
