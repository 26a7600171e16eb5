// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "window.h"

static struct rove_window_handle *to_handle(struct ib_mw *mw)
{
	return container_of(mw, struct rove_window_handle, ib);
}

int rove_alloc_window(struct rove_keys *keys, struct ib_mw *mw)
{
	struct rove_window *window =
		kzalloc(sizeof(*window), GFP_KERNEL_ACCOUNT);
	int err;

	if (!window)
		return -ENOMEM;
	spin_lock_init(&window->lock);
	window->type = mw->type;
	window->key.is_window = true;
	window->key.pd = mw->pd;

	err = rove_add_key(keys, &window->key);
	if (err) {
		kfree(window);
		return err;
	}
	mw->rkey = READ_ONCE(window->key.value);
	to_handle(mw)->window = window;
	return 0;
}

static void unbind(struct rove_window *window)
{
	lockdep_assert_held(&window->lock);
	/* Fully ordered, since the region may be gone right after. */
	if (window->region)
		atomic_dec_return(&window->region->windows);
	window->region = NULL;
}

int rove_dealloc_mw(struct ib_mw *mw)
{
	struct rove_window *window = to_handle(mw)->window;

	rove_remove_key(&window->key);
	spin_lock_bh(&window->lock);
	unbind(window);
	window->is_invalid = true;
	spin_unlock_bh(&window->lock);
	kfree_rcu(window, rcu);
	return 0;
}

static struct rove_window *find_window(const struct rove_client *qp, u32 value)
{
	struct rove_key *key = rove_find_key(qp->keys, value);

	return key && key->is_window && key->pd == qp->pd ?
		       rove_window_of(key) :
		       NULL;
}

/* Counts the window in, if the region allows the bind. */
static struct rove_region *claim_region(const struct rove_client *qp,
					const struct rove_bind_target *bind)
{
	struct rove_key *key = rove_find_key(qp->keys, bind->mr_lkey);
	u32 needed = IB_ACCESS_MW_BIND;

	if (bind->access & ROVE_REMOTE_ACCESS & ROVE_WRITING_ACCESS)
		needed |= IB_ACCESS_LOCAL_WRITE;
	if (!key || key->is_window || key->value != bind->mr_lkey ||
	    key->pd != qp->pd ||
	    rove_key_room(key, needed, bind->address) < bind->length ||
	    !atomic_inc_unless_negative(&rove_region_of(key)->windows))
		return NULL;
	return rove_region_of(key);
}

static bool can_bind(const struct rove_window *window,
		     const struct rove_bind_target *bind)
{
	if (window->is_invalid)
		return false;
	if (window->type == IB_MW_TYPE_1)
		return !(bind->access & IB_ZERO_BASED);
	return !window->region && bind->length;
}

static bool rebind(struct rove_window *window, const struct rove_client *qp,
		   const struct rove_bind_target *bind)
{
	struct rove_key *key = &window->key;
	struct rove_region *region = NULL;

	if (!can_bind(window, bind))
		return false;
	if (bind->length) {
		region = claim_region(qp, bind);
		if (!region)
			return false;
		key->position = rove_key_position(&region->key, bind->address);
	}

	unbind(window);
	window->region = region;
	window->qp_serial = qp->serial;
	key->access = bind->access & ROVE_REMOTE_ACCESS;
	key->iova = bind->access & IB_ZERO_BASED ? 0 : bind->address;
	key->length = bind->length;
	WRITE_ONCE(key->value,
		   key->entry.number << ROVE_TAG_BITS | (u8)bind->new_rkey);
	return true;
}

/* Programs do not keep the low byte of `old_rkey` up to date. */
bool rove_bind_window(const struct rove_client *qp,
		      const struct rove_bind_target *bind)
{
	struct rove_window *window = find_window(qp, bind->old_rkey);
	bool done;

	if (!window)
		return false;
	spin_lock(&window->lock);
	done = rebind(window, qp, bind);
	spin_unlock(&window->lock);
	return done;
}

/* Any QP of the PD may do it, since the one that bound it may have gone. */
bool rove_invalidate_window(const struct rove_client *qp, u32 key,
			    bool for_peer)
{
	struct rove_window *window = find_window(qp, key);
	bool allowed;

	if (!window || window->type == IB_MW_TYPE_1)
		return false;
	spin_lock(&window->lock);
	allowed = window->key.value == key && !window->is_invalid &&
		  (!for_peer || !window->region ||
		   rove_window_serves(window, qp));
	if (allowed)
		unbind(window);
	spin_unlock(&window->lock);
	return allowed;
}
