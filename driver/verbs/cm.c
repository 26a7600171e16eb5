// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cm.h"

#include <rdma/ib_mad.h>

struct allowance {
	atomic64_t spent_until;
	u64 cost_ns;
	u32 burst;
};

/*
 * The MAD layer logs each message that it dislikes, and never replaces a
 * receive that has failed. Over RoCE, only the connection manager needs it.
 */
bool rove_is_for_cm(const struct rove_packet *packet)
{
	const struct ib_mad_hdr *mad = packet->payload.bytes;

	if (packet->length != IB_MGMT_MAD_SIZE)
		return false;
	/* It has come directly, and so from the kernel. */
	if (packet->payload.use != ROVE_USE_BYTES)
		return true;
	return mad->base_version == IB_MGMT_BASE_VERSION &&
	       mad->mgmt_class == IB_MGMT_CLASS_CM &&
	       mad->method == IB_MGMT_METHOD_SEND;
}

static bool spend(struct allowance *allowance)
{
	const s64 now = ktime_get_ns();
	s64 until = atomic64_read(&allowance->spent_until), start;

	do {
		start = max(until, now);
		if (start - now >= allowance->burst * allowance->cost_ns)
			return false;
	} while (!atomic64_try_cmpxchg(&allowance->spent_until, &until,
				       start + allowance->cost_ns));
	return true;
}

/*
 * The whole host's messages wait in one line, which has no end. Each can hold
 * it for a second, while the kernel asks in vain for its sender's MAC.
 */
bool rove_cm_has_room(struct rove_port *port,
		      const struct rove_arrival *arrival)
{
	static struct allowance all = { .cost_ns = 100 * NSEC_PER_USEC,
					.burst = 10000 };
	static struct allowance strangers = { .cost_ns = 5 * NSEC_PER_SEC,
					      .burst = 2 };

	return spend(&all) &&
	       (!rove_is_stranger(port, arrival) || spend(&strangers));
}
