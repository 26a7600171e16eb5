/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef ROVE_AH_H
#define ROVE_AH_H

#include "device.h"

/* Apart from its handle, which the core frees without a grace period. */
struct rove_address {
	const struct ib_pd *pd;
	struct rove_path path;
	struct rcu_head rcu;
};

struct rove_ah {
	struct ib_ah ib;
	u32 index;
};

extern const struct ib_device_ops rove_ah_ops;

static inline struct rove_ah *to_rove_ah(struct ib_ah *ib)
{
	return container_of(ib, struct rove_ah, ib);
}

/* Under RCU. Returns NULL unless that PD has such a handle. */
const struct rove_path *rove_find_path(struct rove_device *device,
				       const struct ib_pd *pd, u32 index);

#endif
