// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Device memory. */
#include "paging.h"

#define SIZE 30000
#define ZERO_BASED (FULL_ACCESS | IBV_ACCESS_ZERO_BASED)

static uint8_t bytes[SIZE];

static struct ibv_dm *alloc_dm(struct ibv_context *context, size_t length)
{
	struct ibv_alloc_dm_attr attr = { .length = length,
					  .log_align_req = 6 };

	return ibv_alloc_dm(context, &attr);
}

static const uint8_t *contents(struct ibv_dm *dm)
{
	CHECK_OK(ibv_memcpy_from_dm(bytes, dm, 0, SIZE));
	return bytes;
}

/* The rig's offsets then are the addresses in a region from `offset` on. */
static struct ibv_dm *use_dm(struct end *end, size_t offset)
{
	struct ibv_dm *dm = alloc_dm(end->context, SIZE);

	CHECK(dm && is_zero(contents(dm), SIZE));
	end->memory = NULL;
	end->mr = ibv_reg_dm_mr(end->pd, dm, offset, SIZE - offset, ZERO_BASED);
	CHECK(end->mr && end->mr->length == SIZE - offset);
	return dm;
}

TEST(peer_reaches_device_memory)
{
	struct ibv_dm *dm;

	OPEN_PAIR();
	dm = use_dm(&b, 5000);
	write_pattern(100, 20000, 1);
	CHECK(is_zero(contents(dm), 5100) &&
	      has_pattern(bytes + 5100, 20000, 1));

	fill_pattern(bytes, SIZE - 5000, 2);
	CHECK_OK(ibv_memcpy_to_dm(dm, 5000, bytes, SIZE - 5000));
	CHECK(has_pattern(read_back(0, SIZE - 5000), SIZE - 5000, 2));
	check_denied(IBV_WR_RDMA_READ, 1, SIZE - 5000);

	CHECK_OK(ibv_memcpy_to_dm(dm, 5008, &(uint64_t){ 40 }, 8));
	CHECK_EQ(fetch_and_add(&a, 8, 2), 40);
	CHECK_EQ(fetch_and_add(&a, 8, 0), 42);
}

TEST(device_memory_is_sent_and_received)
{
	struct ibv_dm *from, *to;

	OPEN_PAIR();
	from = use_dm(&a, 0);
	to = use_dm(&b, 0);
	fill_pattern(bytes, SIZE, 1);
	CHECK_OK(ibv_memcpy_to_dm(from, 0, bytes, SIZE));
	receive(&b, 0, 0, SIZE);
	post_simple(&a, IBV_WR_SEND, 0, SIZE);
	await(b.recv_cq, IBV_WC_SUCCESS);
	CHECK(has_pattern(contents(to), SIZE, 1));

	CHECK_EQ(ibv_free_dm(to), EBUSY);
	CHECK_OK(ibv_dereg_mr(b.mr));
	CHECK_OK(ibv_free_dm(to));
}

TEST(device_memory_keeps_its_bounds)
{
	struct ibv_dm *dm;

	OPEN_PAIR();
	dm = use_dm(&b, 0);
	fill_pattern(bytes, SIZE, 1);
	CHECK_EQ(ibv_memcpy_to_dm(dm, 4, bytes, SIZE), EFAULT);
	CHECK_EQ(ibv_memcpy_to_dm(dm, -4ULL, bytes, 8), EFAULT);
	CHECK_EQ(ibv_memcpy_to_dm(dm, 2, bytes, 8), EINVAL);
	CHECK_EQ(ibv_memcpy_from_dm(bytes, dm, 0, 7), EINVAL);
	CHECK(is_zero(contents(dm), SIZE));

	CHECK_REFUSED(ibv_reg_dm_mr(b.pd, dm, 1, SIZE, ZERO_BASED), EINVAL);
	CHECK_REFUSED(ibv_reg_dm_mr(b.pd, dm, 0, SIZE, FULL_ACCESS), EINVAL);
	CHECK_REFUSED(ibv_reg_dm_mr(b.pd, dm, 0, SIZE,
				    ZERO_BASED | IBV_ACCESS_ON_DEMAND),
		      EINVAL);
	CHECK_REFUSED(ibv_reg_dm_mr(a.pd, dm, 0, SIZE, ZERO_BASED), EINVAL);
	CHECK_EQ(ibv_rereg_mr(b.mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
			      ZERO_BASED),
		 IBV_REREG_MR_ERR_INPUT);
	CHECK_REFUSED(alloc_dm(b.context, 0), EINVAL);

	b.mr = ibv_reg_dm_mr(b.pd, dm, SIZE, 0, ZERO_BASED);
	CHECK(b.mr);
	check_denied(IBV_WR_RDMA_READ, 0, 1);
}

TEST(each_user_has_a_share_of_device_memory)
{
	struct ibv_device_attr_ex attr;
	struct ibv_dm *most;

	OPEN_PAIR();
	CHECK_OK(ibv_query_device_ex(a.context, NULL, &attr));
	CHECK_REFUSED(alloc_dm(a.context, attr.max_dm_size + 1), EINVAL);
	most = alloc_dm(a.context, attr.max_dm_size - PAGE);
	CHECK(most && alloc_dm(b.context, 1));
	CHECK_REFUSED(alloc_dm(b.context, 1), ENOMEM);
	CHECK_OK(ibv_free_dm(most));
	CHECK(alloc_dm(b.context, attr.max_dm_size - PAGE));

	CHECK_OK(setuid(NOBODY));
	CHECK(alloc_dm(a.context, attr.max_dm_size));
}
