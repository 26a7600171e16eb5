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
	window->key.kind = ROVE_WINDOW;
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

/* Counts the window in, if the region allows the bind. */
static const char *claim_region(struct rove_key *key,
				const struct rove_client *qp,
				const struct rove_bind_target *bind)
{
	u32 needed = IB_ACCESS_MW_BIND;

	if (bind->access & ROVE_REMOTE_ACCESS & ROVE_WRITING_ACCESS)
		needed |= IB_ACCESS_LOCAL_WRITE;
	if (!key || key->kind != ROVE_REGION || key->value != bind->mr_lkey ||
	    key->pd != qp->pd)
		return "the PD has no such region to bind to";
	if ((key->access & needed) != needed)
		return "the region lacks the rights for the bind";
	if (rove_key_room(key, 0, bind->address) < bind->length)
		return "the bind is outside the region";
	if (!atomic_inc_unless_negative(&rove_region_of(key)->windows))
		return "the region is being deregistered";
	return NULL;
}

static const char *check_window(const struct rove_window *window,
				const struct rove_bind_target *bind)
{
	if (window->is_invalid)
		return "the window is being deallocated";
	if (window->type == IB_MW_TYPE_1)
		return bind->access & IB_ZERO_BASED ?
			       "a window of type 1 cannot be zero-based" :
			       NULL;
	if (window->region)
		return "the window is still bound";
	return bind->length ? NULL : "a window of type 2 cannot be empty";
}

static const char *rebind(struct rove_window *window,
			  const struct rove_client *qp,
			  const struct rove_bind_target *bind)
{
	struct rove_key *key = &window->key, *below = NULL;
	const char *check = check_window(window, bind);

	if (!check && bind->length) {
		below = rove_find_key(qp->keys, bind->mr_lkey);
		check = claim_region(below, qp, bind);
	}
	if (check)
		return check;

	unbind(window);
	if (below) {
		window->region = rove_region_of(below);
		key->position = rove_key_position(below, bind->address);
	}
	window->qp_serial = qp->serial;
	key->access = bind->access & ROVE_REMOTE_ACCESS;
	key->iova = bind->access & IB_ZERO_BASED ? 0 : bind->address;
	key->length = bind->length;
	rove_set_tag(key, bind->new_rkey);
	return NULL;
}

const char *rove_bind_window(struct rove_window *window,
			     const struct rove_client *qp,
			     const struct rove_bind_target *bind)
{
	const char *check;

	spin_lock(&window->lock);
	check = rebind(window, qp, bind);
	spin_unlock(&window->lock);
	return check;
}

/* Any QP of the PD may do it, since the one that bound it may have gone. */
const char *rove_invalidate_window(struct rove_window *window,
				   const struct rove_client *qp, u32 key,
				   bool for_peer)
{
	const char *check = NULL;

	if (window->type == IB_MW_TYPE_1)
		return "a window of type 1 cannot be invalidated";
	spin_lock(&window->lock);
	if (window->key.value != key || window->is_invalid)
		check = "the key's low byte is wrong";
	else if (for_peer && window->region && !rove_window_serves(window, qp))
		check = "the window was bound by another QP";
	else
		unbind(window);
	spin_unlock(&window->lock);
	return check;
}
