/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Fast registration: a kernel client's region, which a request on a send queue
 * opens on a list of pages, and an invalidation closes again.
 */
#ifndef ROVE_FAST_H
#define ROVE_FAST_H

#include "kernel-abi/entries.h"
#include "region.h"

#define ROVE_MAX_FAST_PAGES 4096

struct rove_page_list {
	u8 **pages;
	u32 count;
	u32 shift;
	/* Of the first byte, in the first page. */
	u32 offset;
};

struct rove_fast {
	struct rove_region region;
	/* Those under way; negative while it is closed. Closing waits for them.
	 */
	atomic_t accesses;
	/* For opening and closing. */
	spinlock_t lock;
	u32 capacity;
	/* A client may map its next pages while the last are still open. */
	struct rove_page_list mapped;
	struct rove_page_list open;
	u8 *room[];
};

static inline struct rove_fast *rove_fast_of(struct rove_key *key)
{
	return container_of(key, struct rove_fast, region.key);
}

static inline bool rove_enter_fast(struct rove_fast *fast)
{
	return atomic_inc_unless_negative(&fast->accesses);
}

static inline void rove_leave_fast(struct rove_fast *fast)
{
	atomic_dec_return_release(&fast->accesses);
}

/* Once entered. Lowers `*length` to the bytes that are contiguous. */
static inline u8 *rove_find_fast_bytes(const struct rove_fast *fast,
				       u64 position, u32 *length)
{
	const u64 size = BIT_ULL(fast->open.shift);
	const u64 offset = position & (size - 1);

	*length = min_t(u64, *length, size - offset);
	return fast->open.pages[position >> fast->open.shift] + offset;
}

struct ib_mr *rove_fast_region(struct rove_keys *keys, struct ib_pd *pd,
			       enum ib_mr_type type, u32 capacity);
int rove_map_mr_sg(struct ib_mr *mr, struct scatterlist *list, int count,
		   unsigned int *offset);

/* As their namesakes for windows. */
const char *rove_open_fast(struct rove_fast *fast,
			   const struct rove_bind_target *bind);
const char *rove_invalidate_fast(struct rove_fast *fast, u32 key);

#endif
