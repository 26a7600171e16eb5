// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "table.h"

#include <linux/random.h>

/* The two lowest and the highest are special as QP numbers. */
#define LOWEST_DRAWN 2
#define HIGHEST_DRAWN 0xfffffe

static u32 hash(const void *number, u32 size, u32 seed)
{
	return rove_hash_number(*(const u32 *)number, seed);
}

static int differs(struct rhashtable_compare_arg *wanted, const void *object)
{
	const struct rove_entry *entry = object;

	return entry->number != *(const u32 *)wanted->key;
}

static const struct rhashtable_params layout = {
	.head_offset = offsetof(struct rove_entry, link),
	.key_offset = offsetof(struct rove_entry, number),
	.key_len = sizeof(u32),
	.hashfn = hash,
	.obj_cmpfn = differs,
	.automatic_shrinking = true,
};

int rove_init_table(struct rove_table *table)
{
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

int rove_add_entry(struct rove_table *table, struct rove_entry *entry,
		   atomic_t *room, bool for_kernel)
{
	const bool drawn = !entry->number;
	int err;

	if (!rove_take_room(room, for_kernel))
		return -ENOMEM;

	do {
		if (drawn)
			entry->number = draw();
		err = rhashtable_lookup_insert_fast(&table->entries,
						    &entry->link, layout);
	} while (drawn && err == -EEXIST);

	if (err)
		atomic_inc(room);
	return err;
}

void rove_replace_entry(struct rove_table *table, struct rove_entry *old,
			struct rove_entry *entry)
{
	entry->number = old->number;
	rhashtable_replace_fast(&table->entries, &old->link, &entry->link,
				layout);
}

void rove_remove_entry(struct rove_table *table, struct rove_entry *entry,
		       atomic_t *room)
{
	rhashtable_remove_fast(&table->entries, &entry->link, layout);
	atomic_inc(room);
}

struct rove_entry *rove_search_table(struct rove_table *table, u32 number)
{
	return rhashtable_lookup(&table->entries, &number, layout);
}
