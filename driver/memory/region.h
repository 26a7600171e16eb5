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
	/* After a re-registration, another region has its key, or its memory. */
	bool has_lost_key;
	bool has_lost_memory;
	struct rcu_head rcu;
	struct ib_mr ib;
};

static inline struct rove_region *rove_region_of(struct rove_key *key)
{
	return container_of(key, struct rove_region, key);
}

static inline struct rove_region *to_rove_region(struct ib_mr *mr)
{
	return container_of(mr, struct rove_region, ib);
}

/* For a program. It has no key and no memory yet, or is an error pointer. */
struct rove_region *rove_new_region(struct ib_pd *pd, u64 length, u64 iova,
				    int access);
/* Gives it the caller's memory from `start` on, pinned or on demand. */
int rove_back_region(struct rove_region *region, u64 start);
/* For a region without a key. Returns `err` as a pointer. */
struct ib_mr *rove_discard_region(struct rove_region *region, int err);

struct ib_mr *rove_user_region(struct rove_keys *keys, struct ib_pd *pd,
			       u64 start, u64 length, u64 iova, int access);
/* Over kernel memory that outlives it. */
struct ib_mr *rove_device_region(struct rove_keys *keys, struct ib_pd *pd,
				 void *bytes, u64 length, int access);
struct ib_mr *rove_kernel_region(struct rove_keys *keys, struct ib_pd *pd,
				 int access);
/* Gives a new region its key, or frees it. */
struct ib_mr *rove_publish_region(struct rove_keys *keys,
				  struct rove_region *region);
/* When this returns, no access to the region is left. */
int rove_dereg_mr(struct ib_mr *mr, struct ib_udata *udata);
int rove_fill_stat_mr_entry(struct sk_buff *message, struct ib_mr *mr);

/* rereg.c. Returns a region with the same key. The core deregisters the old. */
struct ib_mr *rove_rereg_user_mr(struct ib_mr *mr, int flags, u64 start,
				 u64 length, u64 iova, int access,
				 struct ib_pd *pd, struct ib_udata *udata);

#endif
