/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef ROVE_AH_H
#define ROVE_AH_H

#include "context.h"
#include "kernel-abi/entries.h"

struct rove_ah {
	struct ibv_ah ibv;
	/* Zero where the kernel has none; only then is `vector` filled in. */
	uint32_t index;
	struct rove_address_vector vector;
};

static inline struct rove_ah *to_rove_ah(struct ibv_ah *ibv)
{
	return container_of(ibv, struct rove_ah, ibv);
}

/* Changes a path from GID 0 to itself as ROVE_FEATURE_SELF asks. */
void rove_mark_self(struct ibv_context *context, struct ibv_ah_attr *path);

struct ibv_ah *rove_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr);
int rove_destroy_ah(struct ibv_ah *ah);

#endif
