// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "pace.h"

#include "host.h"

#define FIRST_WINDOW (ROVE_WINDOW / 2)
#define LEAST_WINDOW 8
/* For each window that is acknowledged. */
#define GROWTH 2

#define LONGEST_ROUND_TRIP_NS 1000000000U

/* A probe waits this much longer than two round trips; less on a lossy link. */
#define CALM_MARGIN_NS 2000000
#define LOSSY_MARGIN_NS 50000

void rove_start_pace(struct rove_pace *pace, u32 psn)
{
	*pace = (struct rove_pace){ .window = FIRST_WINDOW,
				    .recovery_end = psn };
}

static void take_sample(struct rove_pace *pace)
{
	const u32 sample = min_t(u64, rove_host_now() - pace->timed_since,
				 LONGEST_ROUND_TRIP_NS);
	const u32 old = pace->round_trip ?: sample;

	pace->round_trip = old - old / 8 + sample / 8;
	pace->timed_since = 0;
}

void rove_pace_progress(struct rove_pace *pace, u32 psn, u32 count)
{
	if (pace->timed_since && rove_before(pace->timed_psn, psn))
		take_sample(pace);
	if (rove_before(psn, pace->recovery_end))
		return;

	/* It follows, so that it never seems to lie ahead again. */
	pace->recovery_end = psn;
	pace->credit += count;
	if (pace->credit >= pace->window) {
		pace->credit = 0;
		pace->window = min_t(u32, pace->window + GROWTH, ROVE_WINDOW);
	}
}

/* To 70%, once for all that was under way. */
void rove_pace_loss(struct rove_pace *pace, u32 lost_psn, u32 unsent)
{
	/* The repair would count too, which is good only as a first figure. */
	if (pace->round_trip)
		pace->timed_since = 0;
	if (rove_before(lost_psn, pace->recovery_end))
		return;
	pace->recovery_end = unsent;
	pace->window = max_t(u32, pace->window * 7 / 10, LEAST_WINDOW);
}

void rove_pace_timeout(struct rove_pace *pace)
{
	pace->window = max_t(u32, pace->window / 4, LEAST_WINDOW);
}

u64 rove_probe_wait_ns(const struct rove_pace *pace)
{
	if (!pace->round_trip)
		return 0;
	return 2ULL * pace->round_trip +
	       (pace->window < FIRST_WINDOW ? LOSSY_MARGIN_NS : CALM_MARGIN_NS);
}
