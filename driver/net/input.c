// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Takes a packet or a train, in the softirq, and checks all that needs no QP. */
#include <net/ip.h>
#include <net/ipv6.h>

#include "port.h"

#define SHORTEST (ROVE_BTH_SIZE + ROVE_ICRC_SIZE)
/* A full payload, and more than the longest headers. */
#define LONGEST (ROVE_MAX_MTU + 56)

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
	arrival->qp = NULL;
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

/* Returns the bytes after the UDP header, or NULL if there is no memory. */
static const u8 *find_packets(struct sk_buff *skb)
{
	const u8 *bytes = NULL;

	if (skb_is_nonlinear(skb) && rove_is_in_one_piece(skb, ROVE_UDP_SIZE))
		bytes = skb_frag_address_safe(&skb_shinfo(skb)->frags[0]);
	if (!bytes && !skb_linearize(skb))
		bytes = skb->data + ROVE_UDP_SIZE;
	return bytes;
}

static enum rove_counter decode(const struct rove_envelope *envelope,
				const u8 *bytes, u32 size,
				struct rove_packet *packet)
{
	if (size < SHORTEST || size > LONGEST)
		return ROVE_DROP_BAD_LENGTH;
	if (!rove_icrc_is_right(envelope, bytes, size))
		return ROVE_DROP_BAD_ICRC;
	return rove_parse(bytes, size - ROVE_ICRC_SIZE, packet);
}

static void take_packet(const struct rove_gid *gid,
			struct rove_arrival *arrival,
			const struct rove_envelope *envelope, const u8 *bytes,
			u32 size)
{
	const u32 ip_size = envelope->ip_size;
	struct rove_packet packet;
	struct rove_origin origin;
	enum rove_counter kind = decode(envelope, bytes, size, &packet);

	rove_count(gid->port, kind);
	if (kind != ROVE_RECEIVED_PACKETS)
		return;

	if (packet.service == ROVE_UD) {
		/* An IPv4 header takes the second half of the GRH. */
		origin = (struct rove_origin){
			.vlan = gid->vlan, .is_ipv4 = ip_size == ROVE_IPV4_SIZE
		};
		memcpy(origin.grh + ROVE_GRH_SIZE - ip_size, envelope->ip,
		       ip_size);
		packet.origin = &origin;
	}
	rove_deliver(gid->port, arrival, &packet);
}

static enum rove_counter open_skb(struct sk_buff *skb, const u8 **bytes,
				  struct rove_envelope *envelope)
{
	const u32 ip_size = is_ipv4(skb) ? ROVE_IPV4_SIZE : ROVE_IPV6_SIZE;

	/* RoCE allows neither options nor extension headers. */
	if (skb_network_offset(skb) != -(int)ip_size)
		return ROVE_DROP_BAD_IP_HEADER;
	if (!skb_is_gso(skb) && skb->len > ROVE_UDP_SIZE + LONGEST)
		return ROVE_DROP_BAD_LENGTH;
	*bytes = find_packets(skb);
	*envelope = (struct rove_envelope){ skb_network_header(skb), ip_size };
	return *bytes ? ROVE_RECEIVED_PACKETS : ROVE_DROP_NO_MEMORY;
}

static void take_packets(struct sk_buff *skb, const struct rove_gid *gid,
			 struct rove_arrival *arrival)
{
	u32 left = skb->len - ROVE_UDP_SIZE, size = left;
	struct rove_envelope envelope;
	const u8 *bytes;
	const enum rove_counter kind = open_skb(skb, &bytes, &envelope);

	if (kind != ROVE_RECEIVED_PACKETS) {
		rove_count(gid->port, kind);
		return;
	}
	if (skb_is_gso(skb)) {
		rove_count(gid->port, ROVE_RECEIVED_TRAINS);
		size = skb_shinfo(skb)->gso_size;
	}

	do {
		size = min(size, left);
		take_packet(gid, arrival, &envelope, bytes, size);
		bytes += size;
		left -= size;
		envelope.number++;
	} while (left && size >= SHORTEST);
	rove_end_arrival(arrival);
}

void rove_take_skb(struct net *net, struct sk_buff *skb)
{
	struct rove_arrival arrival;
	const struct rove_gid *gid;

	describe_arrival(skb, &arrival);
	gid = find_gid(net, skb, &arrival);
	if (gid)
		take_packets(skb, gid, &arrival);
}

int rove_receive_skb(struct sock *sk, struct sk_buff *skb)
{
	rove_take_skb(sock_net(sk), skb);
	consume_skb(skb);
	return 0;
}
