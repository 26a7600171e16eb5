// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* From an address vector to a path, and from a path to a route. */
#include <net/addrconf.h>
#include <net/arp.h>
#include <net/ip6_route.h>
#include <net/route.h>
#include <rdma/ib_cache.h>

#include "kernel-abi/commands.h"
#include "port.h"

#define DEFAULT_HOP_LIMIT 64

static int bind_source(struct rove_port *port, const struct ib_gid_attr *attr,
		       struct rove_path *path)
{
	const struct net_device *netdev = rdma_read_gid_attr_ndev_rcu(attr);
	const struct rove_gid *gid;

	if (IS_ERR(netdev))
		return PTR_ERR(netdev);
	gid = rove_find_gid(dev_net(netdev), &path->source, port,
			    netdev->ifindex);
	if (!gid)
		return -EADDRNOTAVAIL;

	path->ifindex = gid->ifindex;
	path->vlan = gid->vlan;
	path->is_local = rove_find_gid(port->net, &path->destination, port,
				       gid->ifindex);
	return 0;
}

/* The core makes GID 0 from the MAC, whether or not that is an address here. */
static bool has_address(const struct rove_port *port,
			const struct in6_addr *address)
{
	return ipv6_mod_enabled() &&
	       ipv6_chk_addr_and_flags(port->net, address, port->netdev, false,
				       true, 0);
}

int rove_init_path(struct rove_port *port, const struct rdma_ah_attr *attr,
		   u32 number, u32 peer_number, struct rove_path *path)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	int err;

	if (!(rdma_ah_get_ah_flags(attr) & IB_AH_GRH) || !grh->sgid_attr)
		return -EINVAL;

	*path = (struct rove_path){
		.flow_label = grh->flow_label & IB_GRH_FLOWLABEL_MASK,
		.traffic_class = grh->traffic_class,
		.hop_limit = grh->hop_limit ?: DEFAULT_HOP_LIMIT,
	};
	path->source_port =
		rdma_get_udp_sport(path->flow_label, number, peer_number);
	memcpy(&path->source, &grh->sgid_attr->gid, sizeof(path->source));
	memcpy(&path->destination, &grh->dgid, sizeof(path->destination));
	if (!memcmp(&grh->dgid, ROVE_GID_OF_SELF, sizeof(grh->dgid)))
		path->destination = path->source;
	path->is_ipv4 = ipv6_addr_v4mapped(&path->source);
	if (path->is_ipv4 != ipv6_addr_v4mapped(&path->destination))
		return -EINVAL;

	rcu_read_lock();
	err = bind_source(port, grh->sgid_attr, path);
	path->stays_on_host =
		rove_is_on_a_veth(&path->destination, attr->roce.dmac);
	rcu_read_unlock();

	if (grh->sgid_attr->index ||
	    !ipv6_addr_equal(&path->source, &path->destination) ||
	    (!err && has_address(port, &path->source)))
		return err;
	path->is_local = true;
	path->lacks_address = true;
	path->vlan = ROVE_NO_VLAN;
	return 0;
}

void rove_use_alias(const struct rove_port *port, struct rove_path *path)
{
	if (!path->lacks_address)
		return;
	path->source = path->destination = port->alias.address;
	path->is_ipv4 = true;
	path->ifindex = path->lacks_address = 0;
}

static struct dst_entry *route_ipv4(struct net *net, struct rove_route *route)
{
	const struct rove_path *path = &route->path;
	struct flowi4 flow = { .flowi4_oif = path->ifindex,
			       .flowi4_proto = IPPROTO_UDP,
			       .saddr = path->source.s6_addr32[3],
			       .daddr = path->destination.s6_addr32[3],
			       .fl4_sport = htons(path->source_port),
			       .fl4_dport = htons(ROCE_V2_UDP_DPORT) };
	struct rtable *found = ip_route_output_key(net, &flow);

	route->cookie = 0;
	return IS_ERR(found) ? NULL : &found->dst;
}

static struct dst_entry *route_ipv6(struct net *net, struct rove_route *route)
{
	const struct rove_path *path = &route->path;
	struct flowi6 flow = { .flowi6_oif = path->ifindex,
			       .flowi6_proto = IPPROTO_UDP,
			       .saddr = path->source,
			       .daddr = path->destination,
			       .fl6_sport = htons(path->source_port),
			       .fl6_dport = htons(ROCE_V2_UDP_DPORT) };
	struct dst_entry *dst;

	/* The first GID is an IPv6 one, even on a host without IPv6. */
	if (!ipv6_mod_enabled())
		return NULL;
	dst = ip6_dst_lookup_flow(net, NULL, &flow, NULL);
	if (IS_ERR(dst))
		return NULL;

	/* IPsec wraps the route in one that has no cookie. */
	route->cookie = dst_xfrm(dst) ? 0 :
					rt6_get_cookie((struct rt6_info *)dst);
	return dst;
}

bool rove_update_route(struct rove_port *port, struct rove_route *route,
		       const struct rove_path *path)
{
	if (likely(route->dst && !memcmp(&route->path, path, sizeof(*path)) &&
		   dst_check(route->dst, route->cookie)))
		return true;

	rove_drop_route(route);
	route->path = *path;
	route->dst = path->is_ipv4 ? route_ipv4(port->net, route) :
				     route_ipv6(port->net, route);
	return route->dst;
}

void rove_drop_route(struct rove_route *route)
{
	dst_release(route->dst);
	route->dst = NULL;
}

/* A sender can choose the next hop only by choosing its own address. */
static bool lacks_neighbour(const struct rove_route *route, const void *address)
{
	const struct dst_entry *dst = route->dst;
	struct neighbour *neighbour;
	bool is_valid;

	if (dst->dev->flags & (IFF_LOOPBACK | IFF_NOARP))
		return false;
	if (!IS_ENABLED(CONFIG_IPV6) || route->path.is_ipv4) {
		if (((const struct rtable *)dst)->rt_gw_family)
			return false;
		neighbour = neigh_lookup(&arp_tbl, address, dst->dev);
	} else {
		if (((const struct rt6_info *)dst)->rt6i_flags & RTF_GATEWAY)
			return false;
		neighbour = neigh_lookup(&nd_tbl, address, dst->dev);
	}
	if (!neighbour)
		return true;
	is_valid = READ_ONCE(neighbour->nud_state) & NUD_VALID;
	neigh_release(neighbour);
	return !is_valid;
}

bool rove_is_stranger(struct rove_port *port,
		      const struct rove_arrival *arrival, bool (*may_ask)(void))
{
	const struct rove_path back = {
		.source = arrival->destination,
		.destination = arrival->source,
		.ifindex = arrival->ifindex ?: port->netdev->ifindex,
		.is_ipv4 = ipv6_addr_v4mapped(&arrival->source),
	};
	const void *address = &back.destination.s6_addr32[back.is_ipv4 ? 3 : 0];
	struct neighbour *neighbour = NULL;
	struct rove_route route = {};
	bool is_stranger;

	if (!rove_update_route(port, &route, &back))
		return true;
	is_stranger = lacks_neighbour(&route, address);
	if (is_stranger && may_ask())
		neighbour = dst_neigh_lookup(route.dst, address);
	if (neighbour) {
		neigh_event_send(neighbour, NULL);
		neigh_release(neighbour);
	}
	rove_drop_route(&route);
	return is_stranger;
}
