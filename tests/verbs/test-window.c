// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What windows do on the rove driver and, on trust, on rxe. */
#include "windows.h"

static void bind_and_use(struct ibv_mw *mw)
{
	mw->rkey = bind_by_request(mw, IBV_WC_SUCCESS);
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

	for (int round = 0; round < 2; round++) {
		bind_and_use(mw);
		invalidate(&b, mw->rkey, IBV_WC_SUCCESS);
	}
	check_key(mw->rkey, false);
}

TEST_BOTH(type_2_remote_invalidation)
{
	const unsigned int flags = IBV_WC_WITH_INV | IBV_WC_IP_CSUM_OK;
	struct ibv_mw *mw = open_window(IBV_MW_TYPE_2);
	struct ibv_poll_cq_attr attr = { 0 };
	struct ibv_wc wc;

	bind_and_use(mw);
	send_invalidation(mw->rkey, IBV_WC_SUCCESS);
	wc = await(b.recv_cq, IBV_WC_SUCCESS);
	CHECK_EQ(wc.wc_flags & flags, IBV_WC_WITH_INV);
	CHECK_EQ(wc.invalidated_rkey, mw->rkey);

	bind_and_use(mw);
	send_invalidation(mw->rkey, IBV_WC_SUCCESS);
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
	bind_and_use(mw);
}
