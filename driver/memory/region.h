/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Memory regions. A key is the region's random number in the device's table,
 * above a random byte.
 */
#ifndef ROVE_REGION_H
#define ROVE_REGION_H

#include <rdma/ib_verbs.h>

#include "../table.h"

struct rove_region {
	struct rove_entry entry;
	u32 key;
	u32 access;
	const struct ib_pd *pd;
	u64 iova;
	u64 length;
	/* NULL in a kernel client's region, whose addresses are pointers. */
	void **pages;
	/* Of `iova`, in the first page. */
	u32 page_offset;

	/* The registration, and each access that is under way. */
	refcount_t users;
	struct completion unused;
	struct rove_table *keys;
	struct ib_umem *umem;
	struct rcu_head rcu;
	struct ib_mr ib;
};

struct ib_mr *rove_pin_region(struct rove_table *keys, struct ib_pd *pd,
			      u64 start, u64 length, u64 iova, int access);
struct ib_mr *rove_kernel_region(struct rove_table *keys, struct ib_pd *pd,
				 int access);
/* When this returns, no access to the region is left. */
int rove_dereg_mr(struct ib_mr *mr, struct ib_udata *udata);

/* Under RCU, which must last until the put. Checks nothing but the key. */
struct rove_region *rove_get_region(struct rove_table *keys, u32 key);
void rove_put_region(struct rove_region *region);

#endif
