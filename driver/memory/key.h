/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A key names a region or a window: its random number in the device's table,
 * above a byte that starts out random too. A bind or a fast registration
 * changes only that byte.
 */
#ifndef ROVE_KEY_H
#define ROVE_KEY_H

#include <rdma/ib_verbs.h>

#include "../diagnosis.h"
#include "../table.h"
#include "kernel-abi/commands.h"

/* For a whole device. */
#define ROVE_MAX_MR (1 << 18)
#define ROVE_MAX_MW (1 << 18)

#define ROVE_TAG_BITS 8

#define ROVE_REMOTE_ACCESS                                \
	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | \
	 IB_ACCESS_REMOTE_ATOMIC | ROVE_ACCESS_FLUSH_GLOBAL)
#define ROVE_WRITING_ACCESS                               \
	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | \
	 IB_ACCESS_REMOTE_ATOMIC)

struct rove_keys {
	struct rove_table table;
	atomic_t region_room;
	atomic_t window_room;
};

enum rove_key_kind {
	ROVE_REGION,
	ROVE_WINDOW,
	ROVE_FAST_REGION,
};

struct rove_key {
	struct rove_entry entry;
	u32 value;
	u8 kind;
	const struct ib_pd *pd;
	struct rove_keys *keys;

	/* What it opens. */
	u32 access;
	u64 iova;
	u64 length;
	/* Of `iova`, from the start of the region's first page. */
	u64 position;
};

int rove_init_keys(struct rove_keys *keys);
void rove_free_keys(struct rove_keys *keys);

/* Draws the value. Returns -ENOMEM at the device's limit. */
int rove_add_key(struct rove_keys *keys, struct rove_key *key);
/* Gives its value and its room to another, without a moment in between. */
void rove_replace_key(struct rove_key *old, struct rove_key *key);
/* It may be freed after a grace period. */
void rove_remove_key(struct rove_key *key);
/* Under RCU. The caller compares the low byte. */
static __always_inline struct rove_key *rove_find_key(struct rove_keys *keys,
						      u32 value)
{
	struct rove_entry *entry =
		rove_find_entry(&keys->table, value >> ROVE_TAG_BITS);
	struct rove_key *key;

	if (!entry)
		return NULL;
	key = container_of(entry, struct rove_key, entry);
	return READ_ONCE(key->value) ? key : NULL;
}

/* With a lock that keeps accesses out. */
static inline void rove_set_tag(struct rove_key *key, u8 tag)
{
	WRITE_ONCE(key->value, key->entry.number << ROVE_TAG_BITS | tag);
}

/* How many bytes from `address` on the key opens for such an access. */
static inline u64 rove_key_room(const struct rove_key *key, u32 access,
				u64 address)
{
	const u64 offset = address - key->iova;

	if ((key->access & access) != access || offset >= key->length)
		return 0;
	return key->length - offset;
}

static inline u64 rove_key_position(const struct rove_key *key, u64 address)
{
	return key->position + (address - key->iova);
}

#endif
