// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* UD and its address handles. */
#include <unistd.h>

#include "harness.h"

TEST_BOTH(datagrams_over_ipv4_and_ipv6)
{
	static const uint32_t lengths[] = { 0, 1, 100, 1024 };

	for (int gid = GID_IPV4; gid <= GID_IPV6; gid++) {
		OPEN_PAIR(.type = IBV_QPT_UD, .gid_index = gid);
		for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
			check_transfer(&a, lengths[i]);
			check_transfer(&b, lengths[i]);
		}
		check_transfer(&a, mtu_bytes(&a));
	}
}

TEST(reply_to_the_sender_of_a_datagram)
{
	struct ibv_ah_attr path;
	struct ibv_wc wc;

	for (int gid = GID_IPV4; gid <= GID_IPV6; gid++) {
		OPEN_PAIR(.type = IBV_QPT_UD, .gid_index = gid);
		receive(&b, 0, 0, 100);
		post_simple(&a, IBV_WR_SEND, 0, 8);
		wc = await(b.recv_cq, IBV_WC_SUCCESS);
		CHECK(wc.wc_flags & IBV_WC_GRH);
		CHECK_EQ(wc.src_qp, a.qp->qp_num);
		/* By this UCX knows where the destination lies in the GRH. */
		CHECK(is_rxe(far_device()) ||
		      wc.sl == (gid == GID_IPV4 ? 2 : 1));

		CHECK_OK(ibv_init_ah_from_wc(b.context, 1, &wc,
					     (void *)b.memory, &path));
		CHECK_EQ(path.grh.traffic_class, TRAFFIC_CLASS);
		b.ah = ibv_create_ah(b.pd, &path);
		CHECK(b.ah);
		check_transfer(&b, 100);
	}
}

TEST(bad_address_handles)
{
	struct ibv_ah_attr path;

	OPEN_PAIR(.type = IBV_QPT_UD);
	path = path_to_peer(&a);
	path.is_global = 0;
	CHECK_REFUSED(ibv_create_ah(a.pd, &path), EINVAL);
	path.is_global = 1;
	path.port_num = 2;
	CHECK_REFUSED(ibv_create_ah(a.pd, &path), EINVAL);
}

static uint32_t qkey_violations(void)
{
	struct ibv_port_attr port;

	CHECK_OK(ibv_query_port(b.context, 1, &port));
	return port.qkey_viol_cntr;
}

TEST(wrong_qkey_is_dropped_and_counted)
{
	struct request request;
	uint32_t before;

	OPEN_PAIR(.type = IBV_QPT_UD);
	before = qkey_violations();
	receive(&b, 0, 0, 100);
	prepare(&request, &a, IBV_WR_SEND, 0, 8)->wr.ud.remote_qkey++;
	post(&a, &request.wr);
	while (qkey_violations() == before)
		usleep(1000);
	CHECK_EQ(qkey_violations(), before + 1);
	check_quiet(b.recv_cq);
}
