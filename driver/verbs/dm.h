/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Device memory: pages of the kernel's that a program maps and registers. */
#ifndef ROVE_DM_H
#define ROVE_DM_H

#include "area.h"

/* For one user, in whole pages. */
#define ROVE_MAX_DM SZ_16M

struct rove_dm {
	struct ib_dm ib;
	struct rove_area *area;
	struct rove_user *user;
};

extern const struct ib_device_ops rove_dm_ops;

static inline struct rove_dm *to_rove_dm(struct ib_dm *ib)
{
	return container_of(ib, struct rove_dm, ib);
}

#endif
