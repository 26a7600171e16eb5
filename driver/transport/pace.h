/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How much a requester may have under way, and how long an answer takes. */
#ifndef ROVE_PACE_H
#define ROVE_PACE_H

#include "wire.h"

/* The PSNs that may ever be unacknowledged. */
#define ROVE_WINDOW 256

struct rove_pace {
	/* The congestion window, and the PSNs acknowledged since it grew. */
	u32 window;
	u32 credit;
	/* A loss before this PSN has already shrunk it. */
	u32 recovery_end;
	/* Smoothed, in nanoseconds; zero until it is known. */
	u32 round_trip;
	/* When `timed_psn` left; zero for none. */
	u64 timed_since;
	u32 timed_psn;
};

void rove_start_pace(struct rove_pace *pace, u32 psn);
/* All before `psn` has arrived, of which `count` are new. */
void rove_pace_progress(struct rove_pace *pace, u32 psn, u32 count);
void rove_pace_loss(struct rove_pace *pace, u32 lost_psn, u32 unsent);
void rove_pace_timeout(struct rove_pace *pace);
/* The silence after which to send a probe, or zero if that is not yet known. */
u64 rove_probe_wait_ns(const struct rove_pace *pace);

#endif
