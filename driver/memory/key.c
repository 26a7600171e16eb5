// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "key.h"

#include <linux/random.h>

int rove_init_keys(struct rove_keys *keys)
{
	atomic_set(&keys->region_room, ROVE_MAX_MR);
	atomic_set(&keys->window_room, ROVE_MAX_MW);
	return rove_init_table(&keys->table);
}

void rove_free_keys(struct rove_keys *keys)
{
	rove_free_table(&keys->table);
}

static atomic_t *room_for(const struct rove_key *key)
{
	return key->kind == ROVE_WINDOW ? &key->keys->window_room :
					  &key->keys->region_room;
}

int rove_add_key(struct rove_keys *keys, struct rove_key *key)
{
	int err;

	key->keys = keys;
	err = rove_add_entry(&keys->table, &key->entry, room_for(key),
			     !key->pd->uobject);
	if (err)
		return rove_refuse(key->pd->device, err, "max_mr or max_mw");
	/* Until now it was zero, which rove_find_key() passes over. */
	rove_set_tag(key, get_random_u32());
	return 0;
}

void rove_replace_key(struct rove_key *old, struct rove_key *key)
{
	key->keys = old->keys;
	key->value = old->value;
	rove_replace_entry(&old->keys->table, &old->entry, &key->entry);
}

void rove_remove_key(struct rove_key *key)
{
	rove_remove_entry(&key->keys->table, &key->entry, room_for(key));
}
