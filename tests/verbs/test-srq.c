// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "harness.h"

static void consume(uint64_t first, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		fill_pattern(a.memory, 50, i);
		post_simple(&a, IBV_WR_SEND, 0, 50);
		await(a.send_cq, IBV_WC_SUCCESS);
		CHECK_EQ(await(b.recv_cq, IBV_WC_SUCCESS).wr_id, first + i);
		CHECK(has_pattern(b.memory + (first + i) * 100, 50, i));
	}
}

static void supply(uint64_t first, uint32_t count)
{
	for (uint64_t id = first; id < first + count; id++)
		receive(&b, id, id * 100, 100);
}

static int resize(uint32_t max_wr)
{
	struct ibv_srq_attr attr = { .max_wr = max_wr }, queried;
	int err = ibv_modify_srq(b.srq, &attr, IBV_SRQ_MAX_WR);

	CHECK_OK(ibv_query_srq(b.srq, &queried));
	CHECK(err || queried.max_wr >= max_wr);
	CHECK(err || attr.max_wr == queried.max_wr || is_stock(far_device()));
	return err;
}

TEST(srq_serves_several_qps)
{
	struct ibv_qp_init_attr attr = { .qp_type = IBV_QPT_UD };
	struct ibv_qp *qps[2];

	OPEN_PAIR(.type = IBV_QPT_UD, .on_srq = true);
	attr.send_cq = attr.recv_cq = b.recv_cq;
	attr.srq = b.srq;
	qps[0] = b.qp;
	qps[1] = b.qp = ibv_create_qp(b.pd, &attr);
	CHECK(b.qp);
	advance(&b, IBV_QPS_RTR);

	for (int i = 0; i < 50; i++) {
		b.qp = qps[i % 2];
		check_transfer(&a, 100);
	}
}

TEST(srq_limit_raises_one_event)
{
	struct ibv_srq_attr attr = { .srq_limit = 3 };
	struct ibv_async_event event;

	OPEN_PAIR(.on_srq = true);
	supply(0, 5);
	CHECK_OK(ibv_modify_srq(b.srq, &attr, IBV_SRQ_LIMIT));
	consume(0, 2);
	CHECK_OK(ibv_query_srq(b.srq, &attr));
	CHECK_EQ(attr.srq_limit, 3);

	consume(2, 1);
	event = await_event(b.context, IBV_EVENT_SRQ_LIMIT_REACHED);
	CHECK(event.element.srq == b.srq);
	ibv_ack_async_event(&event);
	CHECK_OK(ibv_query_srq(b.srq, &attr));
	CHECK_EQ(attr.srq_limit, 0);
	close_end(&b);
}

TEST(srq_resize_keeps_the_requests)
{
	OPEN_PAIR(.on_srq = true, .depth = 7);
	supply(0, 5);
	consume(0, 5);
	supply(5, 7);

	CHECK_OK(resize(100));
	supply(12, 93);
	consume(5, 98);

	CHECK_OK(resize(3));
	supply(105, 1);
	consume(103, 3);
}

/* Left to itself, rxe up to Linux 6.1 would free the ring. */
TEST(srq_survives_a_refused_resize)
{
	judge_provider_of(far_device());
	OPEN_PAIR(.on_srq = true);
	supply(0, 10);
	CHECK_EQ(resize(2), EINVAL);
	CHECK_EQ(resize(UINT32_MAX), EINVAL);
	consume(0, 10);
	CHECK_EQ(resize(0), EINVAL);
	check_transfer(&a, 100);
}
