// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Takes a packet or a train, in the softirq, and checks all that needs no QP. */
#include <net/ip.h>
#include <net/ipv6.h>
#include <rdma/ib_addr.h>

#include "../transport/twin.h"
#include "group.h"

#define SHORTEST (ROVE_BTH_SIZE + ROVE_ICRC_SIZE)
/* A full payload, and more than the longest headers. */
#define LONGEST (ROVE_MAX_MTU + 56)

#define MULTICAST_QP ROVE_24_BITS

/* Whom an IP packet is for: one of a port's addresses, or one of its groups. */
struct recipient {
	struct rove_port *port;
	const struct rove_group *group;
	u16 vlan;
};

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

static noinline struct recipient
find_unusual(struct net *net, struct sk_buff *skb, struct rove_arrival *arrival)
{
	struct in6_addr *address = &arrival->destination;
	enum rove_counter cause = ROVE_DROP_FOREIGN_ADDRESS;
	const struct rove_group *group;
	const struct rove_gid *gid;

	if (rdma_is_multicast_addr(address)) {
		group = rove_find_group(skb->dev, address);
		if (group)
			return (struct recipient){ group->port, group,
						   rove_vlan_of(skb->dev) };
		cause = ROVE_DROP_NO_GROUP;
	}

	/* Linux takes a packet for any of its addresses on any interface. */
	gid = rove_find_gid(net, address, NULL, 0);
	if (gid)
		rove_drop(gid->port, ROVE_DROP_FOREIGN_INTERFACE, 0,
			  &arrival->source);
	else
		rove_drop_on_netdev(skb->dev, cause, &arrival->source);
	return (struct recipient){};
}

static struct recipient find_recipient(struct net *net, struct sk_buff *skb,
				       struct rove_arrival *arrival)
{
	const struct rove_gid *gid = rove_find_gid(net, &arrival->destination,
						   NULL, arrival->ifindex);

	return likely(gid) ? (struct recipient){ gid->port, NULL, gid->vlan } :
			     find_unusual(net, skb, arrival);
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
	if (unlikely(!rove_icrc_is_right(envelope, bytes, size)))
		return rove_parse_twin(envelope, bytes, size, packet);
	return rove_parse(bytes, size - ROVE_ICRC_SIZE, packet);
}

static noinline void deliver_to_all(const struct rove_group *group,
				    struct rove_arrival *arrival,
				    struct rove_packet *packet)
{
	const struct rove_member *member;

	if (packet->qp_number != MULTICAST_QP) {
		rove_drop(group->port, ROVE_DROP_NO_GROUP, packet->qp_number,
			  &arrival->source);
		return;
	}
	list_for_each_entry_rcu(member, &group->members, link) {
		packet->qp_number = member->qp_number;
		rove_deliver(group->port, arrival, packet);
	}
}

static void take_packet(const struct recipient *to,
			struct rove_arrival *arrival,
			const struct rove_envelope *envelope, const u8 *bytes,
			u32 size)
{
	const u32 ip_size = envelope->ip_size;
	struct rove_packet packet;
	struct rove_origin origin;
	enum rove_counter kind = decode(envelope, bytes, size, &packet);

	if (kind != ROVE_RECEIVED_PACKETS) {
		rove_drop(to->port, kind, 0, &arrival->source);
		return;
	}
	rove_count(to->port, kind);

	if (packet.service == ROVE_UD) {
		/* An IPv4 header takes the second half of the GRH. */
		origin = (struct rove_origin){
			.vlan = to->vlan, .is_ipv4 = ip_size == ROVE_IPV4_SIZE
		};
		memcpy(origin.grh + ROVE_GRH_SIZE - ip_size, envelope->ip,
		       ip_size);
		packet.origin = &origin;
	}
	if (unlikely(to->group))
		deliver_to_all(to->group, arrival, &packet);
	else
		rove_deliver(to->port, arrival, &packet);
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

static void take_packets(struct sk_buff *skb, const struct recipient *to,
			 struct rove_arrival *arrival)
{
	u32 left = skb->len - ROVE_UDP_SIZE, size = left;
	struct rove_envelope envelope;
	const u8 *bytes;
	const enum rove_counter kind = open_skb(skb, &bytes, &envelope);

	if (kind != ROVE_RECEIVED_PACKETS) {
		rove_drop(to->port, kind, 0, &arrival->source);
		return;
	}
	if (skb_is_gso(skb)) {
		rove_count(to->port, ROVE_RECEIVED_TRAINS);
		size = skb_shinfo(skb)->gso_size;
	}

	do {
		size = min(size, left);
		take_packet(to, arrival, &envelope, bytes, size);
		bytes += size;
		left -= size;
		envelope.number++;
	} while (left && size >= SHORTEST);
	rove_end_arrival(arrival);
}

void rove_take_skb(struct net *net, struct sk_buff *skb)
{
	struct rove_arrival arrival;
	struct recipient to;

	describe_arrival(skb, &arrival);
	to = find_recipient(net, skb, &arrival);
	if (to.port)
		take_packets(skb, &to, &arrival);
}

int rove_receive_skb(struct sock *sk, struct sk_buff *skb)
{
	rove_take_skb(sock_net(sk), skb);
	consume_skb(skb);
	return 0;
}
