// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* How a datagram names its destination to rxe, which differs by kernel. */
#include "harness.h"
#include "kernel-abi/entries.h"
#include "kernel-abi/ring.h"

/* Finds a request by its id, in whichever of our rings holds it. */
static const struct rove_send_wqe *find_in_rings(uint64_t wr_id)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	const struct rove_send_wqe *found = NULL;
	char line[512];
	void *start;

	CHECK(maps);
	while (fgets(line, sizeof(line), maps)) {
		const struct rove_shared_ring *ring;
		const struct rove_send_wqe *first;

		if (!strstr(line, "/uverbs") || sscanf(line, "%p", &start) != 1)
			continue;
		ring = start;
		first = (const void *)ring->slots;
		if (1U << ring->slot_shift >= sizeof(*first) &&
		    first->wr_id == wr_id)
			found = first;
	}
	fclose(maps);
	CHECK(found);
	return found;
}

static const struct rove_datagram_target *send_and_inspect(int gid)
{
	struct request request;

	OPEN_PAIR(.type = IBV_QPT_UD, .gid_index = gid);
	fill_pattern(a.memory, 8, 1);
	receive(&b, 0, 0, 100);
	prepare(&request, &a, IBV_WR_SEND, 0, 8)->wr_id = 0xfeedf00d00 + gid;
	post(&a, &request.wr);
	await(b.recv_cq, IBV_WC_SUCCESS);
	CHECK(has_pattern(b.memory + GRH_SIZE, 8, 1));
	return &find_in_rings(request.wr.wr_id)->datagram;
}

static void check_peer_mac(const uint8_t *mac)
{
	shell("grep -qx %02x:%02x:%02x:%02x:%02x:%02x /sys/class/net/lab%d/address",
	      mac[0], mac[1], mac[2], mac[3], mac[4], mac[5],
	      a.context->device != b.context->device);
}

TEST_BOTH(request_carries_the_address_vector)
{
	if (kernel_is_at_least(5, 16))
		skip("rxe has an index for address handles");

	for (int gid = GID_IPV4; gid <= GID_IPV6; gid++) {
		const struct rove_datagram_target *target =
			send_and_inspect(gid);
		const union ibv_gid peer = path_to_peer(&a).grh.dgid;

		CHECK_EQ(target->ah_index, 0);
		CHECK_EQ(target->vector.network, gid == GID_IPV4 ?
							 ROVE_NETWORK_IPV4 :
							 ROVE_NETWORK_IPV6);
		CHECK(!memcmp(target->vector.gid, &peer, sizeof(peer)));
		check_peer_mac(target->vector.mac);
	}
}

TEST_BOTH(request_carries_the_ah_index)
{
	if (!kernel_is_at_least(5, 16))
		skip("rxe has no index for address handles");

	for (int gid = GID_IPV4; gid <= GID_IPV6; gid++) {
		const struct rove_datagram_target *target =
			send_and_inspect(gid);

		CHECK(target->ah_index != 0);
		CHECK(is_zero((const void *)&target->vector,
			      sizeof(target->vector)));
	}
}
