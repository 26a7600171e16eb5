// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Regions. */
#include "harness.h"

TEST(region_with_its_own_addresses)
{
	const uint64_t iova = 0x7000000000;
	struct request request;
	struct ibv_mr *mr;

	OPEN_PAIR();
	mr = ibv_reg_mr_iova2(b.pd, b.memory + PAGE, PAGE, iova,
			      FULL_ACCESS | IBV_ACCESS_RELAXED_ORDERING);
	CHECK(mr);
	fill_pattern(a.memory, 100, 1);
	prepare(&request, &a, IBV_WR_RDMA_WRITE, 0, 100);
	request.wr.wr.rdma.remote_addr = iova + 10;
	request.wr.wr.rdma.rkey = mr->rkey;
	post(&a, &request.wr);
	await(a.send_cq, IBV_WC_SUCCESS);
	CHECK(has_pattern(b.memory + PAGE + 10, 100, 1));
	CHECK_OK(ibv_dereg_mr(mr));
}

TEST(bad_regions)
{
	OPEN_PAIR();
	CHECK_REFUSED(ibv_reg_mr(a.pd, a.memory, PAGE, IBV_ACCESS_REMOTE_WRITE),
		      EINVAL);
	CHECK_REFUSED(ibv_reg_mr(a.pd, NULL, PAGE, FULL_ACCESS), EFAULT);
}
