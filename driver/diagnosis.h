/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How the driver says why it dropped a packet or refused a verb. */
#ifndef ROVE_DIAGNOSIS_H
#define ROVE_DIAGNOSIS_H

#include <rdma/ib_verbs.h>

#include "transport/counters.h"

struct rove_port;

extern const struct rdma_stat_desc rove_counters[ROVE_COUNTER_COUNT];

/* Counts it too. The QP is zero if it is not known. */
void __cold rove_drop(struct rove_port *port, enum rove_counter cause, u32 qp,
		      const struct in6_addr *peer);
void __cold rove_trace_error(const struct ib_device *device, u32 qp,
			     const char *check);
void __cold rove_trace_refusal(const struct ib_device *device, int err,
			       const char *check);

static inline int rove_refuse(const struct ib_device *device, int err,
			      const char *check)
{
	rove_trace_refusal(device, err, check);
	return err;
}

#endif
