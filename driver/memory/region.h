/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef ROVE_REGION_H
#define ROVE_REGION_H

#include "key.h"

/*
 * With neither pages nor a pager, it is the kernel's: a fast region, or one
 * whose addresses are pointers.
 */
struct rove_region {
	struct rove_key key;
	void **pages;
	struct rove_pager *pager;

	/* Those bound to it, or -1 once it is being deregistered. */
	atomic_t windows;
	struct ib_umem *umem;
	struct rcu_head rcu;
	struct ib_mr ib;
};

static inline struct rove_region *rove_region_of(struct rove_key *key)
{
	return container_of(key, struct rove_region, key);
}

struct ib_mr *rove_user_region(struct rove_keys *keys, struct ib_pd *pd,
			       u64 start, u64 length, u64 iova, int access);
struct ib_mr *rove_kernel_region(struct rove_keys *keys, struct ib_pd *pd,
				 int access);
/* Gives a new region its key, or frees it. */
struct ib_mr *rove_publish_region(struct rove_keys *keys,
				  struct rove_region *region);
/* When this returns, no access to the region is left. */
int rove_dereg_mr(struct ib_mr *mr, struct ib_udata *udata);
int rove_fill_stat_mr_entry(struct sk_buff *message, struct ib_mr *mr);

#endif
