/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Multicast groups. Each is one of IP's on the port's interface. */
#ifndef ROVE_GROUP_H
#define ROVE_GROUP_H

#include "port.h"

/* Of a port; and of a group, whose members one softirq serves in turn. */
#define ROVE_MAX_GROUPS 1024
#define ROVE_MAX_MEMBERS 128

struct rove_member {
	struct list_head link;
	u32 qp_number;
	struct rcu_head rcu;
};

struct rove_group {
	struct hlist_node link;
	struct in6_addr address;
	struct rove_port *port;
	struct list_head members;
	u32 size;
	/* It takes no packet, but has IP stay in the group while it is open. */
	struct socket *socket;
	struct rcu_head rcu;
};

/*
 * Returns -ENOMEM at either limit, and -EINVAL for a member: the core would
 * count it twice, and then never let it be destroyed.
 */
int rove_join_group(struct rove_port *port, const struct in6_addr *address,
		    u32 qp_number);
/* Returns false if the QP was no member. */
bool rove_leave_group(struct rove_port *port, const struct in6_addr *address,
		      u32 qp_number);
/* Under RCU. Of the port that serves the interface. */
const struct rove_group *rove_find_group(struct net_device *netdev,
					 const struct in6_addr *address);

#endif
