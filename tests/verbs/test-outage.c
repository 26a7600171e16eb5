// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Two devices in two namespaces, and what befalls the link between them. */
#include <unistd.h>

#include "harness.h"

static void retry_for_eight_seconds(struct ibv_qp_attr *attr)
{
	attr->timeout = 18;
	attr->retry_cnt = 7;
}

static void open_across(void)
{
	add_spare_pair();
	OPEN_PAIR(.device = "spare0", .peer_device = "spare1",
		  .tune = retry_for_eight_seconds);
	check_transfer(&a, 10000);
}

TEST(traffic_resumes_after_the_link_was_down)
{
	static const char *const ends[] = { "link set spare",
					    "-n beyond link set beyond" };

	open_across();
	for (unsigned int end = 0; end < ARRAY_SIZE(ends); end++) {
		shell("ip %s down", ends[end]);
		fill_pattern(a.memory, 20000, end);
		fill_pattern(b.memory + 20000, 20000, end);
		post_simple(&a, IBV_WR_RDMA_WRITE, 0, 20000);
		post_simple(&a, IBV_WR_RDMA_READ, 20000, 20000);
		sleep(2);
		check_quiet(a.send_cq);

		shell("ip %s up", ends[end]);
		await(a.send_cq, IBV_WC_SUCCESS);
		await(a.send_cq, IBV_WC_SUCCESS);
		CHECK(has_pattern(b.memory, 20000, end));
		CHECK(has_pattern(a.memory + 20000, 20000, end));
		check_transfer(&b, 10000);
	}
}

static void check_lost(struct end *end)
{
	struct ibv_async_event event =
		await_event(end->context, IBV_EVENT_DEVICE_FATAL);
	struct ibv_device_attr attr;
	struct request request;

	ibv_ack_async_event(&event);
	CHECK_EQ(ibv_query_device(end->context, &attr), EIO);
	check_refused(end, prepare(&request, end, IBV_WR_SEND, 0, 8), EIO);
}

/* Unanswered for now, so that the QPs have timers running. */
static void leave_sends_outstanding(void)
{
	shell("tc qdisc add dev spare root netem delay 300ms");
	post_simple(&a, IBV_WR_RDMA_WRITE, 0, 50000);
	post_simple(&b, IBV_WR_RDMA_READ, 0, 50000);
}

TEST(device_goes_when_its_interface_changes_namespace)
{
	open_across();
	leave_sends_outstanding();
	shell("ip -n beyond link set beyond netns 1");
	check_lost(&b);
}

TEST(devices_go_with_their_namespace)
{
	open_across();
	leave_sends_outstanding();
	shell("ip netns delete beyond");
	check_lost(&b);
	check_lost(&a);
}

static void retry_once(struct ibv_qp_attr *attr)
{
	attr->timeout = 12;
	attr->retry_cnt = 1;
	attr->path_mtu = IBV_MTU_4096;
}

TEST(packets_too_big_for_the_link_are_counted)
{
	add_spare_pair();
	OPEN_PAIR(.device = "spare0", .peer_device = "spare1",
		  .tune = retry_once);
	post_simple(&a, IBV_WR_RDMA_WRITE, 0, 2000);
	await(a.send_cq, IBV_WC_RETRY_EXC_ERR);
	CHECK_EQ(counter("spare0", "unsent_too_big"), 2);
}
