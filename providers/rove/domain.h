/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Protection, parent and thread domains. */
#ifndef ROVE_DOMAIN_H
#define ROVE_DOMAIN_H

#include "context.h"

struct rove_td {
	struct ibv_td ibv;
	/* Parent domains. */
	int users;
};

/* To the kernel, a parent domain is the PD that it extends. */
struct rove_pd {
	struct ibv_pd ibv;
	/* Both are NULL in a plain PD. */
	struct rove_pd *extended;
	struct rove_td *td;
	/* What the kernel does not count: parent domains, and their queues. */
	int users;
};

static inline struct rove_pd *to_rove_pd(struct ibv_pd *ibv)
{
	return container_of(ibv, struct rove_pd, ibv);
}

static inline bool rove_has_one_thread(struct ibv_pd *pd)
{
	return to_rove_pd(pd)->td;
}

/* These two take NULL too. */
void rove_hold_domain(struct ibv_pd *pd);
void rove_release_domain(struct ibv_pd *pd);

struct ibv_pd *rove_alloc_pd(struct ibv_context *context);
struct ibv_pd *
rove_alloc_parent_domain(struct ibv_context *context,
			 struct ibv_parent_domain_init_attr *attr);
int rove_dealloc_pd(struct ibv_pd *pd);
struct ibv_pd *rove_import_pd(struct ibv_context *context, uint32_t handle);
void rove_unimport_pd(struct ibv_pd *pd);
struct ibv_td *rove_alloc_td(struct ibv_context *context,
			     struct ibv_td_init_attr *attr);
int rove_dealloc_td(struct ibv_td *td);

#endif
