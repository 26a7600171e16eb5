// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "injection.h"

#include "harness.h"

#define SETTINGS "/sys/kernel/debug/%s/%s"
#define PLENTY 1000000

static const char *const allocators[] = { "failslab", "fail_page_alloc" };

static void set(const char *name, unsigned long long value)
{
	for (size_t i = 0; i < ARRAY_SIZE(allocators); i++)
		write_number(value, SETTINGS, allocators[i], name);
}

static void stop(void)
{
	fail_allocations(0, false);
}

void prepare_injection(void)
{
	char address[32];
	unsigned long long text;
	FILE *file;

	skip_if(!is_debug_kernel(), "only the debug kernel fails allocations");
	shell("mountpoint -q /sys/kernel/debug ||"
	      " mount -t debugfs debugfs /sys/kernel/debug");
	file = fopen("/sys/module/rdma_rove/sections/.text", "r");
	CHECK(file && fgets(address, sizeof(address), file));
	fclose(file);
	text = strtoull(address, NULL, 0);

	set("require-start", text);
	set("require-end",
	    text + read_number("/sys/module/rdma_rove/coresize"));
	set("verbose", 0);
	write_number(0, SETTINGS, "fail_page_alloc", "min-order");
	write_number(0, SETTINGS, "fail_page_alloc", "ignore-gfp-highmem");
	CHECK_OK(atexit(stop));
}

void fail_allocations(int percent, bool may_sleep)
{
	set("ignore-gfp-wait", !may_sleep);
	set("times", PLENTY);
	set("probability", percent);
}

long long failed_allocations(void)
{
	long long sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(allocators); i++)
		sum += PLENTY - read_number(SETTINGS, allocators[i], "times");
	return sum;
}

void fail_allocation(int place)
{
	write_number(place, "/proc/thread-self/fail-nth");
}

bool has_failed_allocation(void)
{
	const bool is_reached = !read_number("/proc/thread-self/fail-nth");

	fail_allocation(0);
	return is_reached;
}
