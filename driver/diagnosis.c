// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "diagnosis.h"

#include "net/port.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

#define COUNTER_NAME(id, text) [ROVE_##id] = { .name = #text },

const struct rdma_stat_desc rove_counters[] = { ROVE_COUNTERS(COUNTER_NAME) };

void rove_drop(struct rove_port *port, enum rove_counter cause, u32 qp,
	       const struct in6_addr *peer)
{
	rove_count(port, cause);
	trace_rove_drop(port->name, rove_counters[cause].name, qp, peer);
}

void rove_trace_error(const struct ib_device *device, u32 qp, const char *check)
{
	trace_rove_error(device->name, qp, check);
}

void rove_trace_refusal(const struct ib_device *device, int err,
			const char *check)
{
	trace_rove_refusal(device->name, err, check);
}
