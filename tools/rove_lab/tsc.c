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

/* Again, if we were interrupted between the two. */
static struct sample take_sample(void)
{
	uint32_t low, high;
	int64_t ns;

	do {
		ns = now();
		__asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
	} while (now() - ns > 20000);
	return (struct sample){ ns, (int64_t)high << 32 | low };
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
