// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Builds whole IP packets, because the ICRC covers header fields that the
 * kernel's UDP code would choose too late. They have no socket, so nothing in
 * an interface's queue refers to a QP or to this module.
 */
#include <net/ip.h>
#include <net/ipv6.h>

#include "port.h"

static u32 udp_size(const struct rove_packet *packet)
{
	return ROVE_UDP_SIZE + rove_header_size(packet) + packet->length +
	       rove_padding(packet->length) + ROVE_ICRC_SIZE;
}

static void build_ipv4(const struct rove_path *path, u32 size, void *header)
{
	struct iphdr ip = { .version = 4,
			    .ihl = ROVE_IPV4_SIZE / 4,
			    .tos = path->traffic_class,
			    .tot_len = htons(ROVE_IPV4_SIZE + size),
			    .frag_off = htons(IP_DF),
			    .ttl = path->hop_limit,
			    .protocol = IPPROTO_UDP };

	ip.saddr = path->source.s6_addr32[3];
	ip.daddr = path->destination.s6_addr32[3];
	memcpy(header, &ip, sizeof(ip));
}

static void build_ipv6(const struct rove_path *path, u32 size, void *header)
{
	struct ipv6hdr *ip = header;

	ip6_flow_hdr(ip, path->traffic_class, htonl(path->flow_label));
	ip->payload_len = htons(size);
	ip->nexthdr = IPPROTO_UDP;
	ip->hop_limit = path->hop_limit;
	ip->saddr = path->source;
	ip->daddr = path->destination;
}

void rove_imagine_origin(const struct rove_path *path,
			 const struct rove_packet *packet,
			 struct rove_origin *origin)
{
	void *ip = origin->grh + ROVE_GRH_SIZE - rove_ip_size(path);

	*origin = (struct rove_origin){ .vlan = path->vlan,
					.is_ipv4 = path->is_ipv4 };
	if (path->is_ipv4) {
		build_ipv4(path, udp_size(packet), ip);
		ip_send_check(ip);
	} else {
		build_ipv6(path, udp_size(packet), ip);
	}
}

bool rove_packet_fits(const struct rove_route *route,
		      const struct rove_packet *packet)
{
	return rove_ip_size(&route->path) + udp_size(packet) <=
	       dst_mtu(route->dst);
}

struct sk_buff *rove_start_packet(const struct rove_route *route,
				  const struct rove_packet *packet,
				  void **payload)
{
	const struct rove_path *path = &route->path;
	const struct net_device *netdev = READ_ONCE(route->dst->dev);
	const u32 headroom = LL_RESERVED_SPACE(netdev);
	const u32 size = udp_size(packet);
	struct sk_buff *skb;
	struct udphdr *udp;

	skb = alloc_skb(headroom + rove_ip_size(path) + size +
				netdev->needed_tailroom,
			GFP_ATOMIC | __GFP_NOWARN);
	if (!skb)
		return NULL;

	skb_reserve(skb, headroom);
	skb_reset_network_header(skb);
	if (path->is_ipv4)
		build_ipv4(path, size, skb_put(skb, ROVE_IPV4_SIZE));
	else
		build_ipv6(path, size, skb_put(skb, ROVE_IPV6_SIZE));

	skb_set_transport_header(skb, skb->len);
	udp = skb_put(skb, sizeof(*udp));
	*udp = (struct udphdr){ .source = htons(path->source_port),
				.dest = htons(ROCE_V2_UDP_DPORT),
				.len = htons(size) };

	rove_build_headers(packet, skb_put(skb, rove_header_size(packet)));
	*payload = skb_put(skb, packet->length);
	skb_put_zero(skb, rove_padding(packet->length) + ROVE_ICRC_SIZE);
	return skb;
}

bool rove_send_packet(struct rove_port *port, const struct rove_route *route,
		      struct sk_buff *skb)
{
	int result;

	rove_set_icrc(skb->data, rove_ip_size(&route->path), skb->len);
	skb_dst_set(skb, dst_clone(route->dst));
	if (!IS_ENABLED(CONFIG_IPV6) || route->path.is_ipv4)
		result = ip_local_out(port->net, NULL, skb);
	else
		result = ip6_local_out(port->net, NULL, skb);

	if (result == NET_XMIT_DROP)
		return false;
	/* A firewall, say. That is a loss like any other. */
	rove_count(port, result < 0 ? ROVE_UNSENT_REFUSED : ROVE_SENT_PACKETS);
	return true;
}
