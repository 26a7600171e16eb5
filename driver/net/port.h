/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A device's attachment to the network, and the packets that cross it. */
#ifndef ROVE_PORT_H
#define ROVE_PORT_H

#include <linux/netdevice.h>
#include <rdma/ib_verbs.h>

#include "../transport/icrc.h"

#define ROVE_NO_VLAN 0xffff

struct rove_port {
	struct net_device *netdev;
	/* The namespace that `netdev` had. The port goes if it leaves. */
	struct net *net;
	u64 __percpu *counters;
};

/* One of a port's addresses. As in a GID, IPv4 ones are mapped into IPv6. */
struct rove_gid {
	struct hlist_node link;
	struct in6_addr address;
	struct rove_port *port;
	int ifindex;
	u16 vlan;
	struct rcu_head rcu;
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
};

static inline void rove_count(struct rove_port *port, enum rove_counter counter)
{
	this_cpu_inc(port->counters[counter]);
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

/* gid.c. `*gid` stays NULL for an address that the port does not serve. */
int rove_add_gid(struct rove_port *port, const struct ib_gid_attr *attr,
		 struct rove_gid **gid);
void rove_remove_gid(struct rove_gid *gid);
/* Under RCU. A NULL port or a zero interface matches any. */
struct rove_gid *rove_find_gid(const struct net *net,
			       const struct in6_addr *address,
			       const struct rove_port *port, int ifindex);

/* path.c. The two numbers only spread flows over UDP source ports. */
int rove_init_path(struct rove_port *port, const struct rdma_ah_attr *attr,
		   u32 number, u32 peer_number, struct rove_path *path);
/* Returns whether there is a route. */
bool rove_update_route(struct rove_port *port, struct rove_route *route,
		       const struct rove_path *path);
void rove_drop_route(struct rove_route *route);

/* output.c. The caller fills `*payload` between the two calls. */
struct sk_buff *rove_start_packet(const struct rove_route *route,
				  const struct rove_packet *packet,
				  void **payload);
/* Returns false if the interface has dropped it at once. */
bool rove_send_packet(struct rove_port *port, const struct rove_route *route,
		      struct sk_buff *skb);
bool rove_packet_fits(const struct rove_route *route,
		      const struct rove_packet *packet);
/* What the receiver would have learned, had the packet been sent. */
void rove_imagine_origin(const struct rove_path *path,
			 const struct rove_packet *packet,
			 struct rove_origin *origin);

/* input.c */
int rove_receive_skb(struct sock *sk, struct sk_buff *skb);

/*
 * The layer above provides these two. Both run under RCU. A delivery fails only
 * if its payload is still in a sender's memory, and cannot be read.
 */
bool rove_deliver(struct rove_port *port, const struct rove_arrival *arrival,
		  const struct rove_packet *packet);
void rove_count_on_netdev(struct net_device *netdev, enum rove_counter counter);

#endif
