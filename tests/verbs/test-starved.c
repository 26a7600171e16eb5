// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each allocation of each verb fails once. The leak check follows the job. */
#include <arpa/inet.h>
#include <fcntl.h>

#include "injection.h"
#include "paging.h"

static int failures;

/* Until the verb has no more to fail. It can do without some. */
#define PERSIST(fails)                                          \
	for (int place = 1;; place++) {                         \
		int err;                                        \
                                                                \
		fail_allocation(place);                         \
		err = (fails) ? errno : 0;                      \
		if (!has_failed_allocation()) {                 \
			CHECK_OK(err);                          \
			break;                                  \
		}                                               \
		CHECK(!err || err == ENOMEM || err == ENOBUFS); \
		failures += !!err;                              \
	}

static void create_starved_queues(enum ibv_qp_type type)
{
	struct ibv_srq_init_attr srq = { .attr = { 4, 1, 0 } };
	struct ibv_qp_init_attr qp = { .qp_type = type,
				       .cap = { 4, 4, 1, 1, 0 } };

	PERSIST(!(a.send_cq = ibv_create_cq(a.context, 4, NULL, NULL, 0)));
	PERSIST(!(a.recv_cq = ibv_create_cq(a.context, 4, NULL, NULL, 0)));
	PERSIST(errno = ibv_resize_cq(a.recv_cq, 200));
	if (type == IBV_QPT_UD) {
		PERSIST(!(a.srq = ibv_create_srq(a.pd, &srq)));
		srq.attr.max_wr = 100;
		PERSIST(errno = ibv_modify_srq(a.srq, &srq.attr,
					       IBV_SRQ_MAX_WR));
	}
	qp.send_cq = a.send_cq;
	qp.recv_cq = a.recv_cq;
	qp.srq = a.srq;
	PERSIST(!(a.qp = ibv_create_qp(a.pd, &qp)));
}

static void open_starved(enum ibv_qp_type type, int paging)
{
	OPEN_PAIR(.device = "spare0", .type = type, .stays_reset = true);
	PERSIST(!(a.context = ibv_open_device(b.context->device)));
	PERSIST(!(a.pd = ibv_alloc_pd(a.context)));
	PERSIST(!(a.mr = ibv_reg_mr(a.pd, a.memory, MEMORY_SIZE,
				    FULL_ACCESS | paging)));
	PERSIST(!ibv_alloc_mw(a.pd, IBV_MW_TYPE_2));
	create_starved_queues(type);
	advance(&a, IBV_QPS_RTS);
	advance(&b, IBV_QPS_RTS);
}

TEST(verbs_without_memory)
{
	struct ibv_ah_attr path;
	struct ibv_sge sge;
	union ibv_gid group;

	add_spare_device();
	prepare_injection();
	fail_allocations(0, true);

	open_starved(IBV_QPT_RC, IBV_ACCESS_ON_DEMAND);
	sge = sge_at(&a, 0, MEMORY_SIZE);
	PERSIST(errno = ibv_advise_mr(a.pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE,
				      IBV_ADVISE_MR_FLAG_FLUSH, &sge, 1));
	check_transfer(&a, 10000);
	check_transfer(&b, 10000);

	open_starved(IBV_QPT_UD, 0);
	path = path_to_peer(&a);
	PERSIST(!(a.ah = ibv_create_ah(a.pd, &path)));
	CHECK_EQ(inet_pton(AF_INET6, "::ffff:239.1.1.1", &group), 1);
	PERSIST(errno = ibv_attach_mcast(a.qp, &group, 0));
	check_transfer(&a, 100);
	check_transfer(&b, 100);
	CHECK(failures > 40);
}

TEST(shared_objects_without_memory)
{
	struct ibv_srq_init_attr_ex srq = {
		.attr = { 1000, 1, 0 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
	};
	struct ibv_qp_init_attr_ex target = {
		.qp_type = IBV_QPT_XRC_RECV, .comp_mask = IBV_QP_INIT_ATTR_XRCD
	};
	struct ibv_alloc_dm_attr size = { .length = 3 * PAGE };
	struct ibv_dm *dm;

	add_spare_device();
	prepare_injection();
	fail_allocations(0, true);
	OPEN_PAIR(.device = "spare0", .type = IBV_QPT_XRC_SEND,
		  .stays_reset = true);
	srq.pd = b.pd;
	srq.cq = b.recv_cq;
	PERSIST(!(srq.xrcd = target.xrcd = open_xrcd(b.context, -1, O_CREAT)));
	PERSIST(!(b.srq = ibv_create_srq_ex(b.context, &srq)));
	CHECK_OK(ibv_get_srq_num(b.srq, &b.srq_number));
	PERSIST(!(b.target = ibv_create_qp_ex(b.context, &target)));
	PERSIST(!(dm = ibv_alloc_dm(b.context, &size)));
	PERSIST(!ibv_reg_dm_mr(b.pd, dm, 0, PAGE, IBV_ACCESS_ZERO_BASED));
	PERSIST(!ibv_import_device(dup(b.context->cmd_fd)));
	for (int i = 0; i < 3; i++)
		PERSIST(ibv_rereg_mr(
			b.mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
			FULL_ACCESS | (i == 1 ? IBV_ACCESS_ON_DEMAND : 0)));
	reconnect();
	check_transfer(&a, 10000);
	CHECK(failures > 20);
}

/* Past the first few, they are the RDMA core's own. */
TEST(devices_without_memory)
{
	add_spare_device();
	prepare_injection();
	fail_allocations(0, true);
	shell("rdma link delete spare0");

	for (int place = 1; place <= 10; place++)
		shell("! sh -c 'echo %d >/proc/self/fail-nth &&"
		      " exec rdma link add spare0 type rove netdev spare' 2>/dev/null"
		      " || rdma link delete spare0",
		      place);
	shell("rdma link add spare0 type rove netdev spare");
	await_first_address("spare0");
	OPEN_PAIR(.device = "spare0");
	check_transfer(&a, 100);
}
