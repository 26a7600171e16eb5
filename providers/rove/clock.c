// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completion timestamps, and the clock that they are read from. */
#include <limits.h>

#include "cq.h"
#include "kernel-abi/entries.h"

#define NS_PER_SECOND 1000000000

static const struct rove_stamped_wc *current_of(struct ibv_cq_ex *ex)
{
	return (const void *)container_of(ex, struct rove_cq, ex)->current;
}

static uint64_t read_device_time(struct ibv_cq_ex *ex)
{
	return current_of(ex)->device_time;
}

static uint64_t read_wall_time(struct ibv_cq_ex *ex)
{
	return current_of(ex)->wall_time;
}

void rove_set_timestamp_calls(struct rove_cq *cq)
{
	cq->ex.read_completion_ts = read_device_time;
	cq->ex.read_completion_wallclock_ns = read_wall_time;
}

int rove_query_rt_values(struct ibv_context *context,
			 struct ibv_values_ex *values)
{
	uint64_t ticks, seconds;

	if (!rove_has_clock(context))
		return rove_refuse(EOPNOTSUPP, "query_rt_values: no clock");
	if (values->comp_mask & ~IBV_VALUES_MASK_RAW_CLOCK)
		return rove_refuse(EINVAL, "query_rt_values: comp_mask");
	if (!values->comp_mask)
		return 0;
	/* read() would be a cancellation point. */
	if (syscall(SYS_read, to_rove_context(context)->granted.doorbell,
		    &ticks, sizeof(ticks)) < 0)
		return errno;

	/* Cards give all ticks in tv_nsec, and programs look only there. */
	seconds = ticks > LONG_MAX ? ticks / NS_PER_SECOND : 0;
	values->raw_clock.tv_sec = (time_t)seconds;
	values->raw_clock.tv_nsec = (long)(ticks - seconds * NS_PER_SECOND);
	return 0;
}
