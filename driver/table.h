/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Objects that a packet names by a 24-bit number, which is hard to guess. */
#ifndef ROVE_TABLE_H
#define ROVE_TABLE_H

#include <linux/rhashtable.h>

struct rove_entry {
	struct rhash_head link;
	u32 number;
};

struct rove_table {
	struct rhashtable entries;
	atomic_t room;
};

int rove_init_table(struct rove_table *table, int limit);
void rove_free_table(struct rove_table *table);

/* Draws the number if it is zero. Returns -ENOMEM at the table's limit. */
int rove_add_entry(struct rove_table *table, struct rove_entry *entry);
/* A reader may still hold the entry, until a grace period has passed. */
void rove_remove_entry(struct rove_table *table, struct rove_entry *entry);
/* Under RCU. */
struct rove_entry *rove_find_entry(struct rove_table *table, u32 number);

#endif
