// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Takes a packet from UDP, in the softirq, and checks all that needs no QP. */
#include <net/ip.h>
#include <net/ipv6.h>

#include "port.h"

#define SHORTEST (ROVE_UDP_SIZE + ROVE_BTH_SIZE + ROVE_ICRC_SIZE)
/* A full payload, and more than the longest headers. */
#define LONGEST (ROVE_MAX_MTU + 64)

static bool is_ipv4(const struct sk_buff *skb)
{
	return ip_hdr(skb)->version == 4;
}

static void describe_arrival(const struct sk_buff *skb,
			     struct rove_arrival *arrival)
{
	if (is_ipv4(skb)) {
		ipv6_addr_set_v4mapped(ip_hdr(skb)->saddr, &arrival->source);
		ipv6_addr_set_v4mapped(ip_hdr(skb)->daddr,
				       &arrival->destination);
	} else {
		arrival->source = ipv6_hdr(skb)->saddr;
		arrival->destination = ipv6_hdr(skb)->daddr;
	}
	arrival->ifindex = skb->dev->flags & IFF_LOOPBACK ? 0 :
							    skb->dev->ifindex;
}

/* Linux takes a packet for any of its addresses on any interface. We do not. */
static const struct rove_gid *find_gid(struct net *net, struct sk_buff *skb,
				       const struct rove_arrival *arrival)
{
	const struct in6_addr *address = &arrival->destination;
	const struct rove_gid *gid;

	gid = rove_find_gid(net, address, NULL, arrival->ifindex);
	if (likely(gid))
		return gid;

	gid = rove_find_gid(net, address, NULL, 0);
	if (gid)
		rove_count(gid->port, ROVE_DROP_FOREIGN_INTERFACE);
	else
		rove_count_on_netdev(skb->dev, ROVE_DROP_FOREIGN_ADDRESS);
	return NULL;
}

static enum rove_counter decode(struct sk_buff *skb, u32 ip_size,
				struct rove_packet *packet)
{
	/* RoCE allows neither options nor extension headers. */
	if (skb_network_offset(skb) != -(int)ip_size)
		return ROVE_DROP_BAD_IP_HEADER;
	if (skb->len < SHORTEST || skb->len > LONGEST)
		return ROVE_DROP_BAD_LENGTH;
	if (skb_linearize(skb))
		return ROVE_DROP_NO_MEMORY;
	if (!rove_icrc_is_right(skb_network_header(skb), ip_size,
				ip_size + skb->len))
		return ROVE_DROP_BAD_ICRC;
	return rove_parse(skb->data + ROVE_UDP_SIZE,
			  skb->len - ROVE_UDP_SIZE - ROVE_ICRC_SIZE, packet);
}

static void take(struct sk_buff *skb, const struct rove_gid *gid,
		 const struct rove_arrival *arrival)
{
	const u32 ip_size = is_ipv4(skb) ? ROVE_IPV4_SIZE : ROVE_IPV6_SIZE;
	struct rove_packet packet;
	struct rove_origin origin;
	enum rove_counter kind = decode(skb, ip_size, &packet);

	rove_count(gid->port, kind);
	if (kind != ROVE_RECEIVED_PACKETS)
		return;

	if (packet.service == ROVE_UD) {
		/* An IPv4 header takes the second half of the GRH. */
		origin = (struct rove_origin){ .vlan = gid->vlan,
					       .is_ipv4 = is_ipv4(skb) };
		memcpy(origin.grh + ROVE_GRH_SIZE - ip_size,
		       skb_network_header(skb), ip_size);
		packet.origin = &origin;
	}
	rove_deliver(gid->port, arrival, &packet);
}

int rove_receive_skb(struct sock *sk, struct sk_buff *skb)
{
	struct rove_arrival arrival;
	const struct rove_gid *gid;

	describe_arrival(skb, &arrival);
	gid = find_gid(sock_net(sk), skb, &arrival);
	if (gid)
		take(skb, gid, &arrival);
	consume_skb(skb);
	return 0;
}
