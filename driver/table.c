// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "table.h"

#include <linux/random.h>

/* The two lowest and the highest are special as QP numbers. */
#define LOWEST_DRAWN 2
#define HIGHEST_DRAWN 0xfffffe

static const struct rhashtable_params layout = {
	.head_offset = offsetof(struct rove_entry, link),
	.key_offset = offsetof(struct rove_entry, number),
	.key_len = sizeof(u32),
	.automatic_shrinking = true,
};

int rove_init_table(struct rove_table *table, int limit)
{
	atomic_set(&table->room, limit);
	return rhashtable_init(&table->entries, &layout);
}

void rove_free_table(struct rove_table *table)
{
	rhashtable_destroy(&table->entries);
}

static u32 draw(void)
{
	return LOWEST_DRAWN +
	       reciprocal_scale(get_random_u32(),
				HIGHEST_DRAWN - LOWEST_DRAWN + 1);
}

int rove_add_entry(struct rove_table *table, struct rove_entry *entry)
{
	const bool drawn = !entry->number;
	int err;

	if (atomic_dec_if_positive(&table->room) < 0)
		return -ENOMEM;

	do {
		if (drawn)
			entry->number = draw();
		err = rhashtable_lookup_insert_fast(&table->entries,
						    &entry->link, layout);
	} while (drawn && err == -EEXIST);

	if (err)
		atomic_inc(&table->room);
	return err;
}

void rove_remove_entry(struct rove_table *table, struct rove_entry *entry)
{
	rhashtable_remove_fast(&table->entries, &entry->link, layout);
	atomic_inc(&table->room);
}

struct rove_entry *rove_find_entry(struct rove_table *table, u32 number)
{
	return rhashtable_lookup(&table->entries, &number, layout);
}
