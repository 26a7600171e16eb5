/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A device's attachment to the network, and the packets that cross it. */
#ifndef ROVE_PORT_H
#define ROVE_PORT_H

#include <linux/if_vlan.h>
#include <linux/netdevice.h>
#include <net/ipv6.h>
#include <rdma/ib_verbs.h>

#include "../diagnosis.h"
#include "../transport/icrc.h"

#define ROVE_NO_VLAN 0xffff

/* One of a port's addresses. As in a GID, IPv4 ones are mapped into IPv6. */
struct rove_gid {
	struct hlist_node link;
	struct in6_addr address;
	struct rove_port *port;
	int ifindex;
	u16 vlan;
	struct rcu_head rcu;
};

struct rove_port {
	struct net_device *netdev;
	/* The namespace that `netdev` had. The port goes if it leaves. */
	struct net *net;
	/* Its device's. */
	const char *name;
	u64 __percpu *counters;
	/* One of `lo`'s, by which GID 0 reaches itself if it is no address. */
	struct rove_gid alias;
	/* Under the mutex of group.c. */
	u32 groups;
	bool makes_trains;
};

/* The way to a peer. It has no padding, so that paths compare as bytes. */
struct rove_path {
	struct in6_addr source;
	struct in6_addr destination;
	int ifindex;
	u32 flow_label;
	u16 source_port;
	u16 vlan;
	u8 traffic_class;
	u8 hop_limit;
	bool is_ipv4;
	/* The destination is an address of the same port. */
	bool is_local;
	/* It is an address of a port on one of this host's veths, anywhere. */
	u16 stays_on_host;
	/* It is from GID 0 to itself, and IP could not route that. */
	u16 lacks_address;
};

/* The route that a sender last used. Zeroed, it holds none. */
struct rove_route {
	struct rove_path path;
	struct dst_entry *dst;
	u32 cookie;
};

/* How a packet came. The interface is zero if that was from this host. */
struct rove_arrival {
	struct in6_addr source;
	struct in6_addr destination;
	int ifindex;
	/* The side of a QP that is locked for its packets; at first none. */
	struct rove_qp *qp;
	u8 side;
	bool is_admitted;
};

static inline void rove_count(struct rove_port *port, enum rove_counter counter)
{
	this_cpu_inc(port->counters[counter]);
}

static inline void rove_count_many(struct rove_port *port,
				   enum rove_counter counter, u32 count)
{
	this_cpu_add(port->counters[counter], count);
}

static inline bool rove_is_from_peer(const struct rove_path *path,
				     const struct in6_addr *source,
				     const struct in6_addr *destination,
				     int ifindex)
{
	return ipv6_addr_equal(&path->destination, source) &&
	       ipv6_addr_equal(&path->source, destination) &&
	       (!ifindex || ifindex == path->ifindex);
}

static inline u16 rove_vlan_of(const struct net_device *netdev)
{
	return is_vlan_dev(netdev) ? vlan_dev_vlan_id(netdev) : ROVE_NO_VLAN;
}

/* A veth, or the like: what it is given stays in this kernel. */
static inline bool rove_is_paired(const struct net_device *netdev)
{
	return netdev->netdev_ops->ndo_get_peer_dev;
}

static inline u32 rove_ip_size(const struct rove_path *path)
{
	return path->is_ipv4 ? ROVE_IPV4_SIZE : ROVE_IPV6_SIZE;
}

/* socket.c: UDP port 4791, shared by the ports of a namespace. */
int rove_init_sockets(void);
void rove_exit_sockets(void);
int rove_listen(struct net *net);
void rove_stop_listening(struct net *net);

/* gid.c. Under RCU, or with a reference to the interface. */
bool rove_serves(const struct rove_port *port, struct net_device *netdev);
/* An address that the port does not serve is refused, or leaves `*gid` NULL. */
int rove_add_gid(struct rove_port *port, const struct ib_gid_attr *attr,
		 struct rove_gid **gid);
void rove_remove_gid(struct rove_gid *gid);
void rove_add_alias(struct rove_port *port);
/* A grace period must follow. */
void rove_remove_alias(struct rove_port *port);
/* Under RCU. A NULL port or a zero interface matches any. */
struct rove_gid *rove_find_gid(const struct net *net,
			       const struct in6_addr *address,
			       const struct rove_port *port, int ifindex);
/* Under RCU. Whether a port of any namespace is that, and on a veth. */
bool rove_is_on_a_veth(const struct in6_addr *address, const u8 *mac);

/* path.c. The two numbers only spread flows over UDP source ports. */
int rove_init_path(struct rove_port *port, const struct rdma_ah_attr *attr,
		   u32 number, u32 peer_number, struct rove_path *path);
/* For a connected QP, whose peer never sees the addresses. */
void rove_use_alias(const struct rove_port *port, struct rove_path *path);
/* Returns whether there is a route. */
bool rove_update_route(struct rove_port *port, struct rove_route *route,
		       const struct rove_path *path);
void rove_drop_route(struct rove_route *route);
/* Whether an answer would have to wait for a MAC. This then asks, if it may. */
bool rove_is_stranger(struct rove_port *port,
		      const struct rove_arrival *arrival,
		      bool (*may_ask)(void));

/*
 * output.c. A train is one IP packet that holds several of RoCE's, each from
 * its BTH to its ICRC. All have one size, but the last may be shorter. It
 * crosses the stack once, and UDP's segmentation cuts it up if it has to.
 */
struct rove_train {
	struct sk_buff *skb;
	struct rove_envelope envelope;
	u8 *packets;
	u32 size;
	u32 first_size;
};

static inline u32 rove_wire_size(const struct rove_packet *packet)
{
	return rove_header_size(packet) + packet->length +
	       rove_padding(packet->length) + ROVE_ICRC_SIZE;
}

bool rove_packet_fits(const struct rove_route *route, u32 size);
/* How many packets of that size the route may be given at once. */
u32 rove_train_room(const struct rove_port *port,
		    const struct rove_route *route, u32 size);
/* With room for `size` bytes. The caller then fills in and counts them. */
bool rove_start_train(const struct rove_route *route, u32 size, bool is_single,
		      struct rove_train *train);
/* Returns false if the interface has dropped it at once. */
bool rove_send_train(struct rove_port *port, const struct rove_route *route,
		     struct rove_train *train);
/* What the receiver would have learned, had the packet been sent. */
void rove_imagine_origin(const struct rove_path *path,
			 const struct rove_packet *packet,
			 struct rove_origin *origin);

/* pages.c. Adds an empty fragment, or returns NULL. With softirqs off. */
u8 *rove_add_room(struct sk_buff *skb, u32 size);
/* When the module goes. */
void rove_free_pages(void);

/* input.c. The data starts at the UDP header. The first also frees it. */
int rove_receive_skb(struct sock *sk, struct sk_buff *skb);
void rove_take_skb(struct net *net, struct sk_buff *skb);

/* For all that follows the first `header` bytes. */
static inline bool rove_is_in_one_piece(const struct sk_buff *skb, u32 header)
{
	return !skb_is_nonlinear(skb) ||
	       (skb_headlen(skb) == header && skb_shinfo(skb)->nr_frags == 1 &&
		!skb_has_frag_list(skb));
}

/* train.c. Without it, trains arrive as single packets. */
#ifdef CONFIG_NETFILTER
int rove_await_trains(struct net *net);
void rove_ignore_trains(struct net *net);
#else
#define rove_await_trains(net) 0
#define rove_ignore_trains(net) ((void)0)
#endif

/*
 * The layer above provides the rest, which runs under RCU. A delivery fails
 * only if its payload is still in a sender's memory, and cannot be read. It
 * leaves the QP locked for the next packet, until the arrival is ended.
 */
bool rove_deliver(struct rove_port *port, struct rove_arrival *arrival,
		  const struct rove_packet *packet);
void rove_end_arrival(struct rove_arrival *arrival);
void rove_drop_on_netdev(struct net_device *netdev, enum rove_counter cause,
			 const struct in6_addr *peer);

#endif
