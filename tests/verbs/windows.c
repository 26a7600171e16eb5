// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "windows.h"

struct ibv_mw_bind_info grant;

struct ibv_mw *open_window_on(enum ibv_mw_type type, struct options options)
{
	struct ibv_device_attr attr;
	struct ibv_mw *mw;

	CHECK_OK(setenv("ROVE_TRUST_RXE", "1", 1));
	CHECK_OK(ibv_query_device(open_device(far_device()), &attr));
	skip_if(!(attr.device_cap_flags & IBV_DEVICE_MEM_WINDOW),
		"rxe has no memory windows");
	CHECK(attr.device_cap_flags & IBV_DEVICE_MEM_WINDOW_TYPE_2B);

	options.more_send_ops = IBV_QP_EX_WITH_BIND_MW |
				IBV_QP_EX_WITH_LOCAL_INV;
	if (options.type != IBV_QPT_UC)
		options.more_send_ops |= IBV_QP_EX_WITH_SEND_WITH_INV;
	open_pair(options);
	grant = (struct ibv_mw_bind_info){
		.mr = ibv_reg_mr(b.pd, b.memory, b.options.memory_size,
				 BINDABLE),
		.addr = (uintptr_t)b.memory + WINDOW_START,
		.length = WINDOW_SIZE,
		.mw_access_flags = IBV_ACCESS_REMOTE_WRITE,
	};
	mw = ibv_alloc_mw(b.pd, type);
	CHECK(grant.mr && mw);
	return mw;
}

void bind_type_1(struct ibv_mw *mw, struct ibv_mw_bind_info info)
{
	struct ibv_mw_bind bind = { 3, IBV_SEND_SIGNALED, info };
	const uint32_t old = mw->rkey;
	struct ibv_wc wc;

	CHECK_OK(ibv_bind_mw(b.qp, mw, &bind));
	wc = await(b.send_cq, IBV_WC_SUCCESS);
	CHECK(wc.wr_id == 3 && wc.opcode == IBV_WC_BIND_MW);
	CHECK(mw->rkey != old && mw->rkey >> 8 == old >> 8);
}

uint32_t bind_by_request(struct ibv_mw *mw, enum ibv_wc_status status)
{
	struct request request;
	struct ibv_wc wc;

	prepare(&request, &b, IBV_WR_BIND_MW, 0, 0);
	request.wr.bind_mw.mw = mw;
	request.wr.bind_mw.rkey = ibv_inc_rkey(mw->rkey);
	request.wr.bind_mw.bind_info = grant;
	post(&b, &request.wr);
	wc = await(b.send_cq, status);
	CHECK(status || wc.opcode == IBV_WC_BIND_MW);
	return request.wr.bind_mw.rkey;
}

void invalidate(struct end *end, uint32_t rkey, enum ibv_wc_status status)
{
	struct request request;
	struct ibv_wc wc;

	prepare(&request, end, IBV_WR_LOCAL_INV, 0, 0)->invalidate_rkey = rkey;
	post(end, &request.wr);
	wc = await(end->send_cq, status);
	CHECK(status || wc.opcode == IBV_WC_LOCAL_INV);
}

void send_invalidation(uint32_t rkey, enum ibv_wc_status status)
{
	struct request request;

	receive(&b, 0, 0, 100);
	prepare(&request, &a, IBV_WR_SEND_WITH_INV, 0, 8)->invalidate_rkey =
		rkey;
	post(&a, &request.wr);
	await(a.send_cq, status);
}

void check_key(uint32_t rkey, bool works)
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

void revoke_by(enum revocation way, struct ibv_mw *mw)
{
	if (way == INVALIDATE)
		invalidate(&b, mw->rkey, IBV_WC_SUCCESS);
	else if (way == REBIND)
		bind_type_1(mw, grant);
	else if (way == DEALLOCATE)
		CHECK_OK(ibv_dealloc_mw(mw));
	else
		CHECK_OK(ibv_dereg_mr(grant.mr));
}
