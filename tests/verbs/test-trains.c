// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* When packets travel together, and when they must not. */
#include <arpa/inet.h>
#include <net/ethernet.h>
#include <netinet/udp.h>
#include <unistd.h>

#include "harness.h"
#include "raw-peer.h"

#define MTU 1024

static void open_across(void)
{
	add_spare_pair();
	OPEN_PAIR(.device = "spare0", .peer_device = "spare1");
}

/* Returns how many trains that took. */
static long long move(uint32_t length)
{
	const long long before = counter("spare0", "sent_trains");

	check_transfer(&a, length);
	fill_pattern(a.memory + 1, length, length);
	post_simple(&a, IBV_WR_RDMA_WRITE, 1, length);
	await(a.send_cq, IBV_WC_SUCCESS);
	CHECK(has_pattern(b.memory + 1, length, length));

	memset(a.memory, 0, length + 1);
	post_simple(&a, IBV_WR_RDMA_READ, 1, length);
	await(a.send_cq, IBV_WC_SUCCESS);
	CHECK(has_pattern(a.memory + 1, length, length));

	CHECK_EQ(counter("spare0", "drop_bad_icrc"), 0);
	CHECK_EQ(counter("spare1", "drop_bad_icrc"), 0);
	return counter("spare0", "sent_trains") - before;
}

TEST(trains_of_every_shape_arrive_whole)
{
	static const uint32_t packets[] = { 1, 2, 3, 62, 63, 64, 100 };

	open_across();
	for (size_t i = 0; i < ARRAY_SIZE(packets); i++)
		for (uint32_t more = 1; more <= MTU; more += MTU / 3)
			CHECK(move(packets[i] * MTU + more) > 0);
	CHECK_EQ(counter("spare1", "received_trains"),
		 counter("spare0", "sent_trains"));
}

TEST(trains_that_the_kernel_cuts_have_right_icrcs)
{
	open_across();
	shell("ip link set spare gso_max_segs 1");
	CHECK(move(100000) > 0);
	CHECK_EQ(counter("spare1", "received_trains"), 0);
}

TEST(no_trains_when_switched_off_or_captured)
{
	int tap;

	open_across();
	shell("echo 0 >/sys/class/infiniband/spare0/trains");
	CHECK_EQ(move(20000), 0);
	shell("echo 1 >/sys/class/infiniband/spare0/trains");

	tap = socket(AF_PACKET, SOCK_RAW, htons(ETH_P_ALL));
	CHECK(tap >= 0);
	CHECK_EQ(move(20000), 0);
	close(tap);
	CHECK(move(20000) > 0);
}

/* The veth offers to cut it, and a card may lie beyond. */
TEST(no_trains_to_a_peer_that_may_be_elsewhere)
{
	open_raw_peer(IBV_QPT_RC);
	post_simple(&a, IBV_WR_SEND, 0, 20 * 256);
	CHECK(counter("spare0", "sent_packets") >= 20);
	CHECK_EQ(counter("spare0", "sent_trains"), 0);
}

/* A full queue may take part of a train, and drop the rest unnoticed. */
TEST(no_trains_without_acks)
{
	add_spare_pair();
	OPEN_PAIR(.device = "spare0", .peer_device = "spare1",
		  .type = IBV_QPT_UC);
	check_transfer(&a, 20 * MTU);
	CHECK_EQ(counter("spare0", "sent_packets"), 20);
	CHECK_EQ(counter("spare0", "sent_trains"), 0);
}

/* Any user can send one. */
TEST(malformed_trains_are_dropped_and_counted)
{
	static const struct {
		int size;
		const char *cause;
		long long total;
	} cases[] = { { 15, "drop_bad_length", 1 },
		      { 5000, "drop_bad_length", 3 },
		      { 16, "drop_bad_icrc", 2 } };
	struct sockaddr_in device = { .sin_family = AF_INET,
				      .sin_port = htons(4791) };
	const int fd = socket(AF_INET, SOCK_DGRAM, 0);
	static const char zeros[10000];

	add_spare_device();
	CHECK_EQ(inet_pton(AF_INET, "198.51.100.1", &device.sin_addr), 1);
	CHECK_OK(connect(fd, (struct sockaddr *)&device, sizeof(device)));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const int size = cases[i].size;

		CHECK_OK(setsockopt(fd, SOL_UDP, UDP_SEGMENT, &size,
				    sizeof(size)));
		CHECK_EQ(write(fd, zeros, 2 * (size_t)size), 2 * size);
		await_counter("spare0", cases[i].cause, cases[i].total);
	}
	CHECK_EQ(counter("spare0", "received_trains"), ARRAY_SIZE(cases));
}
