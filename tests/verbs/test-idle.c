// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a device does while nothing happens. */
#include <unistd.h>

#include "harness.h"

static bool has_timer(void)
{
	return !system("grep -q '\\[rdma_rove\\]' /proc/timer_list");
}

/* The driver has no thread, so only a timer could make it run. */
TEST(idle_device_has_no_timer)
{
	add_spare_pair();
	OPEN_PAIR(.device = "spare0", .peer_device = "spare1");
	check_transfer(&a, 10000);

	/* A request without an answer does have one. */
	shell("tc qdisc add dev spare root netem loss 100%%");
	post_simple(&a, IBV_WR_RDMA_WRITE, 0, 8);
	while (!has_timer())
		;
	shell("tc qdisc delete dev spare root");
	await(a.send_cq, IBV_WC_SUCCESS);
	while (has_timer())
		usleep(100000);
}
