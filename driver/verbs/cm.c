// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cm.h"

#include <rdma/ib_mad.h>

#define EVERY(per_second) (NSEC_PER_SEC / (per_second))
#define SENDER_BUCKETS 256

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

/* An allowance of one for each interval, which can be saved up to `burst`. */
static bool spend(atomic64_t *spent_until, s64 interval_ns, s64 burst)
{
	const s64 now = ktime_get_ns();
	s64 until = atomic64_read(spent_until), start;

	do {
		start = max(until, now);
		if (start - now >= burst * interval_ns)
			return false;
	} while (!atomic64_try_cmpxchg(spent_until, &until,
				       start + interval_ns));
	return true;
}

/* Each question takes room in the neighbour table, for three seconds. */
static bool may_ask_for_mac(void)
{
	static atomic64_t questions;

	return spend(&questions, EVERY(50), 100);
}

/*
 * The whole host's messages wait in one line, which has no end. Each can hold
 * it for a second, while the kernel asks in vain for its sender's MAC.
 */
bool rove_cm_has_room(struct rove_port *port,
		      const struct rove_arrival *arrival)
{
	static atomic64_t senders[SENDER_BUCKETS], strangers, all;
	const u32 sender =
		__ipv6_addr_jhash(&arrival->source, net_hash_mix(port->net));

	if (!spend(&senders[sender % SENDER_BUCKETS], EVERY(2000), 4000))
		return false;
	if (rove_is_stranger(port, arrival, may_ask_for_mac) &&
	    !spend(&strangers, 5 * NSEC_PER_SEC, 2))
		return false;
	return spend(&all, EVERY(10000), 10000);
}
