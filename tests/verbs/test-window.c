// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory windows on trust: b grants, and a uses the grant. */
#include "harness.h"

#define WINDOW_START 1000
#define WINDOW_SIZE 100

static struct ibv_mw_bind_info grant;

static struct ibv_mw *open_window(enum ibv_mw_type type)
{
	struct ibv_device_attr attr;
	struct ibv_mw *mw;

	CHECK_OK(setenv("ROVE_TRUST_RXE", "1", 1));
	CHECK_OK(ibv_query_device(open_device("rove0"), &attr));
	if (!(attr.device_cap_flags & IBV_DEVICE_MEM_WINDOW))
		skip("rxe has no memory windows");

	OPEN_PAIR(.more_send_ops = IBV_QP_EX_WITH_BIND_MW |
				   IBV_QP_EX_WITH_LOCAL_INV |
				   IBV_QP_EX_WITH_SEND_WITH_INV);
	grant = (struct ibv_mw_bind_info){
		.mr = ibv_reg_mr(b.pd, b.memory, MEMORY_SIZE,
				 IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND),
		.addr = (uintptr_t)b.memory + WINDOW_START,
		.length = WINDOW_SIZE,
		.mw_access_flags = IBV_ACCESS_REMOTE_WRITE,
	};
	mw = ibv_alloc_mw(b.pd, type);
	CHECK(grant.mr && mw);
	return mw;
}

static void check_key(uint32_t rkey, bool works)
{
	static unsigned int seed;
	struct request request;

	fill_pattern(a.memory + WINDOW_START, WINDOW_SIZE, ++seed);
	prepare(&request, &a, IBV_WR_RDMA_WRITE, WINDOW_START, WINDOW_SIZE)
		->wr.rdma.rkey = rkey;
	post(&a, &request.wr);
	await(a.send_cq, works ? IBV_WC_SUCCESS : IBV_WC_REM_ACCESS_ERR);
	CHECK_EQ(has_pattern(b.memory + WINDOW_START, WINDOW_SIZE, seed),
		 works);
}

static void bind_type_1(struct ibv_mw *mw, struct ibv_mw_bind_info info)
{
	struct ibv_mw_bind bind = { 3, IBV_SEND_SIGNALED, info };
	const uint32_t old = mw->rkey;
	struct ibv_wc wc;

	CHECK_OK(ibv_bind_mw(b.qp, mw, &bind));
	wc = await(b.send_cq, IBV_WC_SUCCESS);
	CHECK(wc.wr_id == 3 && wc.opcode == IBV_WC_BIND_MW);
	CHECK(mw->rkey != old && mw->rkey >> 8 == old >> 8);
}

static void bind_type_2(struct ibv_mw *mw)
{
	struct request request;

	prepare(&request, &b, IBV_WR_BIND_MW, 0, 0);
	request.wr.bind_mw.mw = mw;
	request.wr.bind_mw.rkey = ibv_inc_rkey(mw->rkey);
	request.wr.bind_mw.bind_info = grant;
	post(&b, &request.wr);
	CHECK_EQ(await(b.send_cq, IBV_WC_SUCCESS).opcode, IBV_WC_BIND_MW);
	mw->rkey = request.wr.bind_mw.rkey;
	check_key(mw->rkey, true);
}

TEST(type_1_rebind_revokes_the_old_key)
{
	struct ibv_mw *mw = open_window(IBV_MW_TYPE_1);
	uint32_t old;

	bind_type_1(mw, grant);
	old = mw->rkey;
	bind_type_1(mw, grant);
	check_key(mw->rkey, true);
	check_key(old, false);
}

TEST(type_1_unbinds_with_a_null_region)
{
	struct ibv_mw *mw = open_window(IBV_MW_TYPE_1);

	bind_type_1(mw, grant);
	check_key(mw->rkey, true);
	bind_type_1(mw, (struct ibv_mw_bind_info){ 0 });
	check_key(mw->rkey, false);
	CHECK_OK(ibv_dereg_mr(grant.mr));
	CHECK_OK(ibv_dealloc_mw(mw));
}

TEST(refused_bind_keeps_the_key)
{
	struct ibv_mw *mw = open_window(IBV_MW_TYPE_1);
	struct ibv_mw_bind bind = { .bind_info = grant };
	const uint32_t rkey = mw->rkey;

	set_state(&b, IBV_QPS_RESET);
	CHECK_EQ(ibv_bind_mw(b.qp, mw, &bind), EINVAL);
	CHECK_EQ(mw->rkey, rkey);
}

TEST_BOTH(type_2_local_invalidation)
{
	struct ibv_mw *mw = open_window(IBV_MW_TYPE_2);
	struct request request;

	for (int round = 0; round < 2; round++) {
		bind_type_2(mw);
		prepare(&request, &b, IBV_WR_LOCAL_INV, 0, 0)->invalidate_rkey =
			mw->rkey;
		post(&b, &request.wr);
		CHECK_EQ(await(b.send_cq, IBV_WC_SUCCESS).opcode,
			 IBV_WC_LOCAL_INV);
	}
	check_key(mw->rkey, false);
}

static void send_invalidation(const struct ibv_mw *mw)
{
	struct request request;

	receive(&b, 0, 0, 100);
	prepare(&request, &a, IBV_WR_SEND_WITH_INV, 0, 8)->invalidate_rkey =
		mw->rkey;
	post(&a, &request.wr);
	await(a.send_cq, IBV_WC_SUCCESS);
}

TEST_BOTH(type_2_remote_invalidation)
{
	const unsigned int flags = IBV_WC_WITH_INV | IBV_WC_IP_CSUM_OK;
	struct ibv_mw *mw = open_window(IBV_MW_TYPE_2);
	struct ibv_poll_cq_attr attr = { 0 };
	struct ibv_wc wc;

	bind_type_2(mw);
	send_invalidation(mw);
	wc = await(b.recv_cq, IBV_WC_SUCCESS);
	CHECK_EQ(wc.wc_flags & flags, IBV_WC_WITH_INV);
	CHECK_EQ(wc.invalidated_rkey, mw->rkey);

	bind_type_2(mw);
	send_invalidation(mw);
	CHECK_OK(ibv_start_poll(b.recv_cq_ex, &attr));
	CHECK_EQ(ibv_wc_read_wc_flags(b.recv_cq_ex) & flags, IBV_WC_WITH_INV);
	CHECK_EQ(ibv_wc_read_invalidated_rkey(b.recv_cq_ex), mw->rkey);
	ibv_end_poll(b.recv_cq_ex);
	check_key(mw->rkey, false);
}

TEST_BOTH(bind_without_a_window_or_region)
{
	struct ibv_mw *mw = open_window(IBV_MW_TYPE_2);
	struct request request;

	prepare(&request, &b, IBV_WR_BIND_MW, 0, 0)->bind_mw.bind_info = grant;
	check_refused(&b, &request.wr, EINVAL);
	request.wr.bind_mw.mw = mw;
	request.wr.bind_mw.bind_info.mr = NULL;
	check_refused(&b, &request.wr, EINVAL);
	bind_type_2(mw);
}
