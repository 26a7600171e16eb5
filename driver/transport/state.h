/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What both sides of the transport use. */
#ifndef ROVE_STATE_H
#define ROVE_STATE_H

#include "transport.h"

/* The bytes in `span` packets from `offset` on, of a message of `length`. */
static inline u32 rove_bytes_in(const struct rove_transport *qp, u32 span,
				u32 offset, u32 length)
{
	return min(span << qp->mtu_shift, length - offset);
}

/* The ACK timeout is 4.096 us << code. Software cannot answer within 4 ms. */
static inline u64 rove_timeout_ns(u8 code)
{
	return 4096ULL << max_t(u8, code, 10);
}

void rove_lose_completion(struct rove_transport *qp);

/* Fails the QP, and returns false, if the CQ has no room. */
static inline bool rove_complete(struct rove_transport *qp, enum rove_side side,
				 struct rove_completion *completion)
{
	completion->wc.qp_num = qp->number;
	if (likely(rove_host_complete(qp, side, completion)))
		return true;
	rove_lose_completion(qp);
	return false;
}

#endif
