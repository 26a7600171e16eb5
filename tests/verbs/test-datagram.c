// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* UD: address handles and multicast. */
#include <arpa/inet.h>
#include <unistd.h>

#include "harness.h"

#define MULTICAST_QP 0xffffff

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

TEST_BOTH(multicast_reaches_attached_qps)
{
	struct ibv_ah_attr path;
	struct request request;
	union ibv_gid *group = &path.grh.dgid;

	skip_if(!is_rxe(far_device()), "rove has no multicast");
	skip_if(!getenv("ROVE_TEST_PEER"), "rxe does not loop multicast back");

	OPEN_PAIR(.type = IBV_QPT_UD, .gid_index = GID_IPV6);
	path = path_to_peer(&a);
	/* All nodes: rxe joins no IP group, but the host is in this one. */
	CHECK_EQ(inet_pton(AF_INET6, "ff02::1", group), 1);
	a.ah = ibv_create_ah(a.pd, &path);
	CHECK(a.ah);
	prepare(&request, &a, IBV_WR_SEND, 0, 50)->wr.ud.remote_qpn =
		MULTICAST_QP;
	fill_pattern(a.memory, 50, 1);
	receive(&b, 1, 0, 100);
	receive(&b, 2, 0, 100);

	CHECK_OK(ibv_attach_mcast(b.qp, group, 0));
	CHECK_EQ(ibv_destroy_qp(b.qp), EBUSY);
	post(&a, &request.wr);
	CHECK_EQ(await(b.recv_cq, IBV_WC_SUCCESS).wr_id, 1);
	CHECK(has_pattern(b.memory + GRH_SIZE, 50, 1));

	CHECK_OK(ibv_detach_mcast(b.qp, group, 0));
	CHECK_EQ(ibv_detach_mcast(b.qp, group, 0), EINVAL);
	post(&a, &request.wr);
	check_quiet(b.recv_cq);
	close_end(&b);
}
