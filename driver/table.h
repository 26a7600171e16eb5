/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Objects that a packet names by a 24-bit number, which is hard to guess. */
#ifndef ROVE_TABLE_H
#define ROVE_TABLE_H

#include <linux/hash.h>
#include <linux/rhashtable.h>

struct rove_entry {
	struct rhash_head link;
	u32 number;
};

struct rove_table {
	struct rhashtable entries;
};

/*
 * `room` is how many more objects of a kind there may be. The kernel's own may
 * overdraw it, or one user could keep storage from reconnecting.
 */
static inline bool rove_take_room(atomic_t *room, bool for_kernel)
{
	if (for_kernel)
		atomic_dec(room);
	return for_kernel || atomic_dec_if_positive(room) >= 0;
}

int rove_init_table(struct rove_table *table);
void rove_free_table(struct rove_table *table);

/* Draws the number if it is zero. Returns -ENOMEM if there is no room. */
int rove_add_entry(struct rove_table *table, struct rove_entry *entry,
		   atomic_t *room, bool for_kernel);
void rove_replace_entry(struct rove_table *table, struct rove_entry *old,
			struct rove_entry *entry);
/* A reader may still hold the entry, until a grace period has passed. */
void rove_remove_entry(struct rove_table *table, struct rove_entry *entry,
		       atomic_t *room);
struct rove_entry *rove_search_table(struct rove_table *table, u32 number);

/* The numbers are random, but a program could keep only those that collide. */
static inline u32 rove_hash_number(u32 number, u32 seed)
{
	return ((number ^ seed) * GOLDEN_RATIO_64) >> 32;
}

/* Under RCU. Only a miss needs the full search, which can follow a resize. */
static __always_inline struct rove_entry *
rove_find_entry(struct rove_table *table, u32 number)
{
	const struct bucket_table *buckets =
		rcu_dereference(table->entries.tbl);
	const u32 index = rove_hash_number(number, buckets->hash_rnd) &
			  (buckets->size - 1);
	struct rove_entry *entry;
	struct rhash_head *head;

	rht_for_each_entry_rcu(entry, head, buckets, index, link)
		if (entry->number == number)
			return entry;
	return rove_search_table(table, number);
}

#endif
