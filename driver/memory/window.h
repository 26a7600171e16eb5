/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Memory windows. One is valid while it has a region, else free, and invalid
 * once it is deallocated.
 */
#ifndef ROVE_WINDOW_H
#define ROVE_WINDOW_H

#include "kernel-abi/entries.h"
#include "region.h"

/* Apart from its handle, which the core frees without a grace period. */
struct rove_window {
	struct rove_key key;
	/* An access holds it throughout, so none outlasts a change. */
	spinlock_t lock;
	enum ib_mw_type type;
	bool is_invalid;
	struct rove_region *region;
	u64 qp_serial;
	struct rcu_head rcu;
};

struct rove_window_handle {
	struct ib_mw ib;
	struct rove_window *window;
};

/* A QP, as keys see it. Unlike its number, the serial is never used again. */
struct rove_client {
	struct rove_keys *keys;
	const struct ib_pd *pd;
	u64 serial;
};

int rove_alloc_window(struct rove_keys *keys, struct ib_mw *mw);
int rove_dealloc_mw(struct ib_mw *mw);

/*
 * These run under RCU, with softirqs off, for a window of the QP's PD. They
 * return NULL, or the check that has failed; a refusal changes nothing.
 */
const char *rove_bind_window(struct rove_window *window,
			     const struct rove_client *qp,
			     const struct rove_bind_target *bind);
const char *rove_invalidate_window(struct rove_window *window,
				   const struct rove_client *qp, u32 key,
				   bool for_peer);

static inline struct rove_window *rove_window_of(struct rove_key *key)
{
	return container_of(key, struct rove_window, key);
}

/* A window of type 2 serves only the QP that bound it. */
static inline bool rove_window_serves(const struct rove_window *window,
				      const struct rove_client *qp)
{
	lockdep_assert_held(&window->lock);
	return window->region && (window->type == IB_MW_TYPE_1 ||
				  window->qp_serial == qp->serial);
}

#endif
