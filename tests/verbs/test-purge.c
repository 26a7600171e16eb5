// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A QP's completions go with it, and those of the others stay in order. */
#include "harness.h"

static struct ibv_qp *qps[2];

/* Flushes receives of two QPs in turn, on b's CQ, across the ring's end. */
static void mix_completions(void)
{
	struct ibv_qp_init_attr attr = { .qp_type = IBV_QPT_RC,
					 .cap = { 1, 1, 1, 1, 0 } };

	OPEN_PAIR();
	for (int i = 5; i < b.recv_cq->cqe; i++)
		check_transfer(&a, 1);
	attr.send_cq = attr.recv_cq = b.recv_cq;
	qps[0] = b.qp;
	qps[1] = b.qp = ibv_create_qp(b.pd, &attr);
	advance(&b, IBV_QPS_INIT);
	for (int i = 0; i < 20; i++) {
		b.qp = qps[i % 2];
		set_state(&b, IBV_QPS_ERR);
		receive(&b, i / 2 + 100 * (i % 2), 0, 8);
	}
}

TEST(reset_takes_the_completions_away)
{
	mix_completions();
	set_state(&b, IBV_QPS_RESET);
	check_flushed(b.recv_cq, 0, 9);
	check_quiet(b.recv_cq);
}

TEST(destruction_takes_the_completions_away)
{
	mix_completions();
	CHECK_OK(ibv_destroy_qp(qps[0]));
	check_flushed(b.recv_cq, 100, 109);
	check_quiet(b.recv_cq);
}

TEST(qp_can_go_while_its_cq_is_being_polled)
{
	struct ibv_poll_cq_attr attr = { 0 };
	uint32_t number;

	mix_completions();
	number = qps[0]->qp_num;
	CHECK_OK(ibv_start_poll(b.recv_cq_ex, &attr));
	CHECK_OK(ibv_destroy_qp(qps[0]));
	CHECK_EQ(ibv_wc_read_qp_num(b.recv_cq_ex), number);
	CHECK_OK(ibv_next_poll(b.recv_cq_ex));
	CHECK_EQ(b.recv_cq_ex->wr_id, 100);
	ibv_end_poll(b.recv_cq_ex);
	check_flushed(b.recv_cq, 101, 109);
	check_quiet(b.recv_cq);
}
