// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Prints the rate of the host's time stamp counter, in kHz. */
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

struct sample {
	int64_t ns;
	int64_t ticks;
};

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC_RAW, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* The best of several, since we may be interrupted between the two clocks. */
static struct sample take_sample(void)
{
	int64_t shortest = INT64_MAX;
	struct sample best = {};

	for (int i = 0; i < 100; i++) {
		const int64_t ns = now();
		uint32_t low, high;
		int64_t taken;

		__asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
		taken = now() - ns;
		if (taken < shortest) {
			shortest = taken;
			best = (struct sample){ ns, (int64_t)high << 32 | low };
		}
	}
	return best;
}

int main(void)
{
	const struct sample first = take_sample();
	struct sample last;

	usleep(50000);
	last = take_sample();
	printf("%.0f\n", 1e6 * (double)(last.ticks - first.ticks) /
				 (double)(last.ns - first.ns));
	return 0;
}
