// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "group.h"

#include <linux/hashtable.h>
#include <net/sock.h>

static DEFINE_HASHTABLE(groups, 8);
static DEFINE_MUTEX(groups_mutex);

const struct rove_group *rove_find_group(struct net_device *netdev,
					 const struct in6_addr *address)
{
	const struct rove_group *group;

	hash_for_each_possible_rcu(groups, group, link, ipv6_addr_hash(address))
		if (ipv6_addr_equal(&group->address, address) &&
		    rove_serves(group->port, netdev))
			return group;
	return NULL;
}

static struct rove_group *group_of(const struct rove_port *port,
				   const struct in6_addr *address)
{
	struct rove_group *group;

	lockdep_assert_held(&groups_mutex);
	hash_for_each_possible(groups, group, link, ipv6_addr_hash(address))
		if (ipv6_addr_equal(&group->address, address) &&
		    group->port == port)
			return group;
	return NULL;
}

static struct rove_member *member_of(const struct rove_group *group,
				     u32 qp_number)
{
	struct rove_member *member;

	list_for_each_entry(member, &group->members, link)
		if (member->qp_number == qp_number)
			return member;
	return NULL;
}

static int add_membership(struct socket *socket, const struct in6_addr *address,
			  int ifindex)
{
	struct ip_mreqn ipv4 = { .imr_multiaddr.s_addr = address->s6_addr32[3],
				 .imr_ifindex = ifindex };
	struct ipv6_mreq ipv6 = { *address, ifindex };

	if (ipv6_addr_v4mapped(address))
		return socket->ops->setsockopt(socket, SOL_IP,
					       IP_ADD_MEMBERSHIP,
					       KERNEL_SOCKPTR(&ipv4),
					       sizeof(ipv4));
	return socket->ops->setsockopt(socket, SOL_IPV6, IPV6_ADD_MEMBERSHIP,
				       KERNEL_SOCKPTR(&ipv6), sizeof(ipv6));
}

/* A socket for each, since one may be in only twenty groups. */
static int open_socket(struct rove_group *group)
{
	const struct in6_addr *address = &group->address;
	int err = sock_create_kern(group->port->net,
				   ipv6_addr_v4mapped(address) ? AF_INET :
								 AF_INET6,
				   SOCK_DGRAM, IPPROTO_UDP, &group->socket);

	if (err)
		return err;
	err = add_membership(group->socket, address,
			     group->port->netdev->ifindex);
	if (err)
		sock_release(group->socket);
	return err;
}

static struct rove_group *open_group(struct rove_port *port,
				     const struct in6_addr *address)
{
	struct rove_group *group = NULL;
	int err;

	if (port->groups < ROVE_MAX_GROUPS)
		group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	if (!group)
		return ERR_PTR(-ENOMEM);
	group->address = *address;
	group->port = port;
	INIT_LIST_HEAD(&group->members);

	err = open_socket(group);
	if (err) {
		kfree(group);
		return ERR_PTR(err);
	}
	hash_add_rcu(groups, &group->link, ipv6_addr_hash(address));
	port->groups++;
	return group;
}

static void close_if_empty(struct rove_group *group)
{
	if (group->size)
		return;
	hash_del_rcu(&group->link);
	group->port->groups--;
	sock_release(group->socket);
	kfree_rcu(group, rcu);
}

static int add_member(struct rove_group *group, u32 qp_number)
{
	struct rove_member *member = NULL;

	if (member_of(group, qp_number))
		return -EINVAL;
	if (group->size < ROVE_MAX_MEMBERS)
		member = kmalloc(sizeof(*member), GFP_KERNEL_ACCOUNT);
	if (!member) {
		close_if_empty(group);
		return -ENOMEM;
	}
	member->qp_number = qp_number;
	list_add_tail_rcu(&member->link, &group->members);
	group->size++;
	return 0;
}

int rove_join_group(struct rove_port *port, const struct in6_addr *address,
		    u32 qp_number)
{
	struct rove_group *group;
	int err;

	mutex_lock(&groups_mutex);
	group = group_of(port, address) ?: open_group(port, address);
	err = IS_ERR(group) ? PTR_ERR(group) : add_member(group, qp_number);
	mutex_unlock(&groups_mutex);
	return err;
}

bool rove_leave_group(struct rove_port *port, const struct in6_addr *address,
		      u32 qp_number)
{
	struct rove_member *member;
	struct rove_group *group;

	mutex_lock(&groups_mutex);
	group = group_of(port, address);
	member = group ? member_of(group, qp_number) : NULL;
	if (member) {
		list_del_rcu(&member->link);
		kfree_rcu(member, rcu);
		group->size--;
		close_if_empty(group);
	}
	mutex_unlock(&groups_mutex);
	return member;
}
