// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* UDP port 4791, which a namespace binds for as long as it has a device. */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <net/netns/generic.h>
#include <net/udp_tunnel.h>

#include "../compat.h"
#include "port.h"

struct listener {
	struct socket *ipv4;
	struct socket *ipv6;
	unsigned int ports;
};

static unsigned int listener_id;
static DEFINE_MUTEX(listeners_mutex);
static DECLARE_WAIT_QUEUE_HEAD(listener_closed);

static int open_socket(struct net *net, u8 family, struct socket **opened)
{
	/* RoCE relies on its own CRC, and leaves UDP's checksum zero. */
	struct udp_port_cfg port = { .family = family,
				     .local_udp_port = htons(ROCE_V2_UDP_DPORT),
				     .ipv6_v6only = true };
	struct udp_tunnel_sock_cfg tunnel = { .encap_type = 1,
					      .encap_rcv = rove_receive_skb };
	struct socket *socket;
	int err = udp_sock_create(net, &port, &socket);

	if (err == -EADDRINUSE)
		pr_err("UDP port %d is taken in this network namespace; if rdma_rxe has it, unload that or use another namespace\n",
		       ROCE_V2_UDP_DPORT);
	if (err)
		return err;

	rove_tunnel_setup(net, socket, &tunnel);
	*opened = socket;
	return 0;
}

static void close_sockets(struct listener *listener)
{
	if (listener->ipv4)
		rove_tunnel_release(listener->ipv4);
	if (listener->ipv6)
		rove_tunnel_release(listener->ipv6);
	listener->ipv4 = listener->ipv6 = NULL;
}

static int open_sockets(struct net *net, struct listener *listener)
{
	int err = open_socket(net, AF_INET, &listener->ipv4);

	if (!err && ipv6_mod_enabled())
		err = open_socket(net, AF_INET6, &listener->ipv6);
	if (!err)
		err = rove_await_trains(net);
	if (err)
		close_sockets(listener);
	return err;
}

int rove_listen(struct net *net)
{
	struct listener *listener = net_generic(net, listener_id);
	int err = 0;

	mutex_lock(&listeners_mutex);
	if (!listener->ports)
		err = open_sockets(net, listener);
	if (!err)
		listener->ports++;
	mutex_unlock(&listeners_mutex);
	return err;
}

void rove_stop_listening(struct net *net)
{
	struct listener *listener = net_generic(net, listener_id);

	mutex_lock(&listeners_mutex);
	if (listener->ports == 1) {
		rove_ignore_trains(net);
		close_sockets(listener);
	}
	WRITE_ONCE(listener->ports, listener->ports - 1);
	mutex_unlock(&listeners_mutex);
	wake_up_all(&listener_closed);
}

/*
 * The namespace's interfaces have gone, so its devices are being removed. They
 * hold no reference to it, or they would have kept it alive.
 */
static void __net_exit await_devices(struct net *net)
{
	struct listener *listener = net_generic(net, listener_id);

	wait_event(listener_closed, !READ_ONCE(listener->ports));
}

static struct pernet_operations per_namespace = {
	.exit = await_devices,
	.id = &listener_id,
	.size = sizeof(struct listener),
};

int rove_init_sockets(void)
{
	return register_pernet_subsys(&per_namespace);
}

void rove_exit_sockets(void)
{
	unregister_pernet_subsys(&per_namespace);
}
