// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The kernel verbs, through the module that ROVE_TEST_CLIENT names. */
#include <arpa/inet.h>

#include "harness.h"
#include "tests/kernel/client.h"

#define INBOX 20000

static void aim_at_client(struct ibv_qp_attr *attr)
{
	attr->dest_qp_num =
		read_number("/sys/module/client/parameters/qp_number");
	attr->rq_psn = attr->sq_psn = 0;
	attr->path_mtu = IBV_MTU_1024;
}

static void check_client(bool on_srq)
{
	const uint64_t originals[] = { 0, CLIENT_ADDEND };
	const char *module = getenv("ROVE_TEST_CLIENT");
	struct ibv_wc wc;

	CHECK(module);
	open_end(&a, (struct options){ .tune = aim_at_client });
	shell("insmod '%s' peer_number=%u address=%p rkey=%u on_srq=%d", module,
	      a.qp->qp_num, (void *)a.memory, a.mr->rkey, on_srq);
	advance(&a, IBV_QPS_RTS);
	receive(&a, 0, INBOX, sizeof(originals));
	receive(&a, 1, INBOX + sizeof(originals), CLIENT_GREETING_SIZE);
	fill_pattern(a.memory, CLIENT_COPY_SIZE, 1);
	post_simple(&a, IBV_WR_SEND, 0, CLIENT_GREETING_SIZE);

	await(a.recv_cq, IBV_WC_SUCCESS);
	wc = await(a.recv_cq, IBV_WC_SUCCESS);
	CHECK(has_pattern(a.memory + CLIENT_COPY_SIZE, CLIENT_COPY_SIZE, 1));
	CHECK_EQ(*(uint64_t *)(a.memory + CLIENT_WORD_AT), CLIENT_SWAP);
	CHECK(!memcmp(a.memory + INBOX, originals, sizeof(originals)));
	CHECK_EQ(ntohl(wc.imm_data), CLIENT_IMMEDIATE);
	CHECK(has_pattern(a.memory + INBOX + sizeof(originals),
			  CLIENT_GREETING_SIZE, 1));
	shell("rmmod client");
}

TEST(kernel_client_uses_every_request)
{
	check_client(false);
}

TEST(kernel_client_on_an_srq)
{
	check_client(true);
}
