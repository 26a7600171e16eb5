/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Says on stderr which check refused a verb, since an errno cannot. */
#ifndef ROVE_EXPLAIN_H
#define ROVE_EXPLAIN_H

#include <infiniband/verbs.h>

#include "libibverbs-glue/util.h"

/* Only with ROVE_EXPLAIN=1, as programs probe for limits. Sets errno too. */
int rove_refuse(int err, const char *check) __cold;

int rove_refuse_path(struct ibv_context *context,
		     const struct ibv_ah_attr *path, int err) __cold;

/* `refusal` is the driver's, or empty if the RDMA core did not ask it. */
void rove_explain_modify(struct ibv_qp *qp, const struct ibv_qp_attr *attr,
			 int mask, int err, const char *refusal) __cold;

#endif
