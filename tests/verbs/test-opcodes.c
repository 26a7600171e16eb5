// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sends every opcode with every padding; tests/host/test_icrc.py captures it. */
#include "harness.h"

static void send_one(enum ibv_wr_opcode opcode, uint32_t length)
{
	const bool reads = opcode == IBV_WR_RDMA_READ;
	const uint32_t grh = a.options.type == IBV_QPT_UD ? GRH_SIZE : 0;
	const bool notifies = !reads && opcode != IBV_WR_RDMA_WRITE;
	static unsigned int seed;

	fill_pattern((reads ? &b : &a)->memory, length, ++seed);
	/* Behind a WRITE, an empty SEND shows that it has arrived. */
	receive(&b, 0, 0, grh + length);
	post_simple(&a, opcode, 0, length);
	await(a.send_cq, IBV_WC_SUCCESS);
	if (!notifies) {
		post_simple(&a, IBV_WR_SEND, 0, 0);
		await(a.send_cq, IBV_WC_SUCCESS);
	}
	await(b.recv_cq, IBV_WC_SUCCESS);
	CHECK(has_pattern((reads ? &a : &b)->memory + grh, length, seed));
}

static void send_lengths(enum ibv_wr_opcode opcode)
{
	const uint32_t mtu = mtu_bytes(&a);

	for (uint32_t length = 0; length <= 67; length++)
		send_one(opcode, length);
	send_one(opcode, mtu - 1);
	send_one(opcode, mtu);
	if (a.options.type == IBV_QPT_UD)
		return;
	send_one(opcode, mtu + 1);
	for (uint32_t more = 1; more <= 4; more++)
		send_one(opcode, 2 * mtu + more);
}

TEST(every_opcode_with_every_padding)
{
	for (int type = IBV_QPT_RC; type <= IBV_QPT_UD; type++) {
		OPEN_PAIR(.type = type);
		send_lengths(IBV_WR_SEND);
		send_lengths(IBV_WR_SEND_WITH_IMM);
		if (type == IBV_QPT_UD)
			continue;
		send_lengths(IBV_WR_RDMA_WRITE);
		send_lengths(IBV_WR_RDMA_WRITE_WITH_IMM);
		if (type == IBV_QPT_UC)
			continue;
		send_lengths(IBV_WR_RDMA_READ);
		post_simple(&a, IBV_WR_ATOMIC_CMP_AND_SWP, 0, 8);
		post_simple(&a, IBV_WR_ATOMIC_FETCH_AND_ADD, 0, 8);
		await(a.send_cq, IBV_WC_SUCCESS);
		await(a.send_cq, IBV_WC_SUCCESS);
	}
}

TEST(invalidations_with_every_padding)
{
	judge_responder();
	OPEN_PAIR();
	for (uint32_t i = 0; i < 8; i++) {
		receive(&b, 0, 0, MEMORY_SIZE);
		post_simple(&a, IBV_WR_SEND_WITH_INV, 0,
			    i / 4 * mtu_bytes(&a) + 1 + i % 4);
		await(a.send_cq, IBV_WC_REM_ACCESS_ERR);
		await(b.recv_cq, IBV_WC_LOC_ACCESS_ERR);
		recover();
	}
}
