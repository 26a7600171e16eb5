// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Builds whole IP packets, because the ICRC covers header fields that the
 * kernel's UDP code would choose too late. They have no socket, so nothing in
 * an interface's queue refers to a QP or to this module.
 */
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/ipv6.h>
#include <net/udp.h>

#include "port.h"

/* IP's length has 16 bits, and the kernel cuts no more than 64 segments. */
#define LONGEST_TRAIN (GSO_LEGACY_MAX_SIZE - SZ_256)
#define MOST_PACKETS 64U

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
		build_ipv4(path, ROVE_UDP_SIZE + rove_wire_size(packet), ip);
		ip_send_check(ip);
	} else {
		build_ipv6(path, ROVE_UDP_SIZE + rove_wire_size(packet), ip);
	}
}

bool rove_packet_fits(const struct rove_route *route, u32 size)
{
	return rove_ip_size(&route->path) + ROVE_UDP_SIZE + size <=
	       dst_mtu(route->dst);
}

/*
 * The ICRC covers IPv4's ID. Linux counts it up from packet to packet, as we
 * expect, but a card or a hypervisor that cuts the train need not. So the train
 * must end in this kernel: here, or at a peer that no card lies before.
 */
static bool keeps_icrcs_right(const struct rove_route *route,
			      const struct net_device *netdev)
{
	if (dst_xfrm(route->dst))
		return false;
	if (!route->path.is_ipv4 || netdev->flags & IFF_LOOPBACK ||
	    !(netdev->features & NETIF_F_GSO_UDP_L4))
		return true;
	return route->path.stays_on_host && rove_is_paired(netdev);
}

/* tcpdump would show a train as one packet, with the wrong ICRC. */
static bool is_watched(struct net_device *netdev)
{
	struct net_device *peer =
		rove_is_paired(netdev) ?
			netdev->netdev_ops->ndo_get_peer_dev(netdev) :
			NULL;

	return dev_nit_active(netdev) || (peer && dev_nit_active(peer));
}

u32 rove_train_room(const struct rove_port *port,
		    const struct rove_route *route, u32 size)
{
	struct net_device *netdev = READ_ONCE(route->dst->dev);

	if (!READ_ONCE(port->makes_trains) ||
	    !keeps_icrcs_right(route, netdev) || is_watched(netdev))
		return 1;
	return min(LONGEST_TRAIN / size, MOST_PACKETS);
}

bool rove_start_train(const struct rove_route *route, u32 size, bool is_single,
		      struct rove_train *train)
{
	const struct rove_path *path = &route->path;
	const struct net_device *netdev = READ_ONCE(route->dst->dev);
	const u32 headroom = LL_RESERVED_SPACE(netdev);
	const u32 ip_size = rove_ip_size(path);
	struct sk_buff *skb;
	struct udphdr *udp;

	skb = alloc_skb(headroom + ip_size + ROVE_UDP_SIZE +
				(is_single ? size : 0) +
				netdev->needed_tailroom,
			GFP_ATOMIC | __GFP_NOWARN);
	if (!skb)
		return false;

	skb_reserve(skb, headroom);
	skb_reset_network_header(skb);
	skb_set_transport_header(skb, ip_size);
	__skb_put(skb, ip_size + ROVE_UDP_SIZE);
	/* The lengths follow when it is sent. */
	if (path->is_ipv4)
		build_ipv4(path, 0, skb->data);
	else
		build_ipv6(path, 0, skb->data);
	udp = udp_hdr(skb);
	*udp = (struct udphdr){ .source = htons(path->source_port),
				.dest = htons(ROCE_V2_UDP_DPORT) };

	*train = (struct rove_train){
		.skb = skb,
		.envelope = { .ip = skb->data, .ip_size = ip_size },
		.packets = is_single ? (u8 *)(udp + 1) :
				       rove_add_room(skb, size),
	};
	if (!train->packets)
		kfree_skb(skb);
	return train->packets;
}

/* Segmentation insists on UDP's checksum, which RoCE ignores. */
static void mark_for_cutting(const struct rove_path *path,
			     const struct rove_train *train)
{
	const u32 length = ROVE_UDP_SIZE + train->size;
	struct sk_buff *skb = train->skb;
	struct skb_shared_info *info = skb_shinfo(skb);

	info->gso_type = SKB_GSO_UDP_L4;
	info->gso_size = train->first_size;
	info->gso_segs = train->envelope.number;
	skb->ip_summed = CHECKSUM_PARTIAL;
	skb->csum_start = skb_transport_header(skb) - skb->head;
	skb->csum_offset = offsetof(struct udphdr, check);
	udp_hdr(skb)->check = path->is_ipv4 ?
				      ~udp_v4_check(length, ip_hdr(skb)->saddr,
						    ip_hdr(skb)->daddr, 0) :
				      ~udp_v6_check(length, &path->source,
						    &path->destination, 0);
}

bool rove_send_train(struct rove_port *port, const struct rove_route *route,
		     struct rove_train *train)
{
	const u32 count = train->envelope.number;
	struct sk_buff *skb = train->skb;
	int result;

	if (skb_shinfo(skb)->nr_frags) {
		skb_frag_size_set(&skb_shinfo(skb)->frags[0], train->size);
		skb->data_len = train->size;
		skb->len += train->size;
	} else {
		__skb_put(skb, train->size);
	}
	udp_hdr(skb)->len = htons(ROVE_UDP_SIZE + train->size);
	if (count > 1)
		mark_for_cutting(&route->path, train);

	/* Both of these set IP's length. */
	skb_dst_set(skb, dst_clone(route->dst));
	if (!IS_ENABLED(CONFIG_IPV6) || route->path.is_ipv4)
		result = ip_local_out(port->net, NULL, skb);
	else
		result = ip6_local_out(port->net, NULL, skb);

	if (result == NET_XMIT_DROP)
		return false;
	/* A firewall, say. That is a loss like any other. */
	if (unlikely(result < 0)) {
		rove_count_many(port, ROVE_UNSENT_REFUSED, count - 1);
		rove_drop(port, ROVE_UNSENT_REFUSED, 0,
			  &route->path.destination);
		return true;
	}
	rove_count_many(port, ROVE_SENT_PACKETS, count);
	if (count > 1)
		rove_count(port, ROVE_SENT_TRAINS);
	return true;
}
