// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a device does, and what a QP takes, while nothing happens. */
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

static void allow_sixteen_reads(struct ibv_qp_attr *attr)
{
	attr->max_rd_atomic = attr->max_dest_rd_atomic = 16;
}

static long long slab_bytes(void)
{
	shell("for cache in /sys/kernel/slab/kmalloc-*; do"
	      " echo 1 >$cache/shrink; done; echo 1 >/proc/sys/vm/stat_refresh");
	return read_field("/proc/meminfo", "SUnreclaim:") * 1024;
}

/* Of a connected QP, with its own receive ring or without. */
static long long slab_of_a_qp(bool on_srq)
{
	const int count = 1000;
	struct ibv_qp_init_attr attr = { .qp_type = IBV_QPT_RC,
					 .cap = { 1, 1, 1, 1, 0 } };
	long long before;

	open_end(&a, (struct options){ .on_srq = on_srq,
				       .max_sge = 1,
				       .tune = allow_sixteen_reads });
	attr.send_cq = attr.recv_cq = a.send_cq;
	attr.srq = a.srq;
	before = slab_bytes();
	for (int i = 0; i < count; i++) {
		a.qp = ibv_create_qp(a.pd, &attr);
		CHECK(a.qp);
		advance(&a, IBV_QPS_RTS);
	}
	return (slab_bytes() - before) / count;
}

TEST(idle_qp_takes_under_4_kib_besides_its_rings)
{
	long long with_two, with_one, with_none;

	skip_if(is_debug_kernel(), "the debug kernel pads every object");
	/* This uses up what earlier tests have freed, or are still freeing. */
	slab_of_a_qp(false);
	with_two = slab_of_a_qp(false);
	with_one = slab_of_a_qp(true);
	with_none = 2 * with_one - with_two;
	printf("%lld bytes, and %lld for each ring\n", with_none,
	       with_two - with_one);
	CHECK(with_none > 1024 && with_none < 4096);
}
