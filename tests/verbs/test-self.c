// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* GID 0 reaches its own device, even where it is no address of the link. */
#include "harness.h"

static void check_first_gid(enum ibv_qp_type type)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	union ibv_gid gid;

	OPEN_PAIR(.device = "spare0", .type = type, .stays_reset = true);
	a.options.gid_index = b.options.gid_index = 0;
	reconnect();
	check_transfer(&a, type == IBV_QPT_UD ? 100 : 10000);

	CHECK_OK(ibv_query_gid(a.context, 1, 0, &gid));
	CHECK_OK(ibv_query_qp(a.qp, &attr, IBV_QP_AV, &init));
	CHECK(!memcmp(type == IBV_QPT_UD ? b.memory + GRH_SIZE - sizeof(gid) :
					   attr.ah_attr.grh.dgid.raw,
		      &gid, sizeof(gid)));
	check_transfer(&b, 100);
}

static void check_every_way(void)
{
	for (int direct = 0; direct < 2; direct++) {
		const long long before = counter("spare0", "received_packets");

		set_direct("spare0", direct);
		check_first_gid(IBV_QPT_RC);
		check_first_gid(IBV_QPT_UC);
		check_first_gid(IBV_QPT_UD);
		CHECK_EQ(counter("spare0", "received_packets") == before,
			 direct);
	}
}

TEST(first_gid_without_any_address)
{
	add_spare_device();
	shell("ip address flush spare");
	check_every_way();
}

/* As NetworkManager leaves it. */
TEST(first_gid_beside_another_link_local_address)
{
	add_spare_wire();
	shell("ip link set spare addrgenmode none &&"
	      "echo 0 >/proc/sys/net/ipv6/conf/spare/disable_ipv6 &&"
	      "ip address add fe80::1234/64 dev spare nodad");
	check_every_way();
}
