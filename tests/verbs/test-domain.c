// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Parent and thread domains. tests/unit shows that they take no lock. */
#include "harness.h"

static struct ibv_td *td;

static struct ibv_pd *extend(struct ibv_pd *pd)
{
	struct ibv_parent_domain_init_attr attr = { .pd = pd };

	attr.td = td =
		ibv_alloc_td(pd->context, &(struct ibv_td_init_attr){ 0 });
	CHECK(td);
	return ibv_alloc_parent_domain(pd->context, &attr);
}

/* Its memory stays registered in the plain PD. */
static void move_to_parent(struct end *end)
{
	end->pd = extend(end->pd);
	CHECK(end->pd && end->pd->context == end->context);
	create_queues(end);
}

TEST_BOTH(parent_domain_stands_for_its_pd)
{
	for (int type = IBV_QPT_RC; type <= IBV_QPT_UD; type++) {
		OPEN_PAIR(.type = type, .on_srq = type == IBV_QPT_UD,
			  .stays_reset = true);
		move_to_parent(&a);
		move_to_parent(&b);
		b.mr = ibv_reg_mr(b.pd, b.memory, MEMORY_SIZE, FULL_ACCESS);
		CHECK(b.mr && b.mr->pd == b.pd && b.qp->pd == b.pd);
		reconnect();
		for (int i = 0; i < 20; i++)
			check_transfer(i % 2 ? &a : &b, 200);
	}
}

TEST(domains_go_in_order)
{
	struct ibv_context *context = open_device(near_device());
	struct ibv_pd *pd = ibv_alloc_pd(context), *parent = extend(pd);
	struct ibv_cq_init_attr_ex cq = { .cqe = 4,
					  .comp_mask = IBV_CQ_INIT_ATTR_MASK_PD,
					  .parent_domain = parent };
	struct ibv_qp_init_attr init = { .qp_type = IBV_QPT_RC,
					 .cap = { 1, 1, 1, 1, 0 } };
	struct ibv_qp *qp;

	init.send_cq = init.recv_cq =
		ibv_cq_ex_to_cq(ibv_create_cq_ex(context, &cq));
	qp = ibv_create_qp(parent, &init);
	CHECK(qp);
	CHECK_EQ(ibv_dealloc_pd(parent), EBUSY);
	CHECK_OK(ibv_destroy_qp(qp));
	CHECK_EQ(ibv_dealloc_pd(parent), EBUSY);
	CHECK_OK(ibv_destroy_cq(init.send_cq));

	CHECK_EQ(ibv_dealloc_td(td), EBUSY);
	CHECK_EQ(ibv_dealloc_pd(pd), EBUSY);
	CHECK_OK(ibv_dealloc_pd(parent));
	CHECK_OK(ibv_dealloc_td(td));
	CHECK_OK(ibv_dealloc_pd(pd));
}

TEST(bad_domains)
{
	struct ibv_parent_domain_init_attr attr = { 0 };

	OPEN_PAIR();
	CHECK_REFUSED(ibv_alloc_td(a.context, &(struct ibv_td_init_attr){ 1 }),
		      EINVAL);
	CHECK_REFUSED(ibv_alloc_parent_domain(a.context, &attr), EINVAL);
	attr.pd = b.pd;
	CHECK_REFUSED(ibv_alloc_parent_domain(a.context, &attr), EINVAL);
	attr.comp_mask = 1U << 31;
	CHECK_REFUSED(ibv_alloc_parent_domain(b.context, &attr), EOPNOTSUPP);
}
