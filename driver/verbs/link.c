// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* `rdma link add`, and what becomes of the interface afterwards. */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <rdma/rdma_netlink.h>

#include "device.h"
#include "kernel-abi/commands.h"

#define DRIVER_ID ((enum rdma_driver_id)ROVE_DRIVER_ID)

/* Keeps two devices from being added to one interface at once. */
static DEFINE_MUTEX(adding_mutex);

struct net_device *rove_real_netdev(struct net_device *netdev)
{
	return is_vlan_dev(netdev) ? vlan_dev_real_dev(netdev) : netdev;
}

bool rove_link_is_up(const struct rove_device *device)
{
	const struct net_device *netdev = device->port.netdev;

	return netif_running(netdev) && netif_carrier_ok(netdev);
}

/* An interface and its VLANs have one device at most. The caller puts it. */
static struct ib_device *get_device_on(struct net_device *netdev)
{
	return ib_device_get_by_netdev(rove_real_netdev(netdev), DRIVER_ID);
}

void rove_drop_on_netdev(struct net_device *netdev, enum rove_counter cause,
			 const struct in6_addr *peer)
{
	struct ib_device *ib = get_device_on(netdev);

	if (ib) {
		rove_drop(&to_rove_device(ib)->port, cause, 0, peer);
		ib_device_put(ib);
	}
}

static void announce_state(struct rove_device *device)
{
	const bool is_up = rove_link_is_up(device);
	struct ib_event event = {
		.device = &device->ib,
		.element.port_num = ROVE_PORT_NUMBER,
		.event = is_up ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR,
	};

	if (is_up != device->is_active)
		ib_dispatch_event(&event);
	device->is_active = is_up;
}

static void follow(struct net_device *netdev, unsigned long event)
{
	struct ib_device *ib = get_device_on(netdev);
	struct rove_device *device;

	ASSERT_RTNL();
	if (!ib)
		return;

	device = to_rove_device(ib);
	/* That also comes when the interface moves to another namespace. */
	if (event != NETDEV_UNREGISTER)
		announce_state(device);
	else if (netdev == device->port.netdev || !is_vlan_dev(netdev))
		ib_unregister_device_queued(ib);
	ib_device_put(ib);
}

static int on_netdev_event(struct notifier_block *block, unsigned long event,
			   void *info)
{
	if (event == NETDEV_UP || event == NETDEV_DOWN ||
	    event == NETDEV_CHANGE || event == NETDEV_UNREGISTER)
		follow(netdev_notifier_info_to_dev(info), event);
	return NOTIFY_DONE;
}

/*
 * Events miss a device until it is registered, and while the core moves it to
 * another namespace. This follows both.
 */
int rove_catch_up(struct ib_device *ib)
{
	const struct rove_port *port = &to_rove_device(ib)->port;
	struct net_device *netdev = port->netdev;

	rtnl_lock();
	if (netdev->reg_state != NETREG_REGISTERED ||
	    !net_eq(dev_net(netdev), port->net))
		ib_unregister_device_queued(ib);
	else
		announce_state(to_rove_device(ib));
	rtnl_unlock();
	return 0;
}

static int add_device(const char *name, struct net_device *netdev,
		      struct net *net)
{
	struct ib_device *other = get_device_on(netdev);

	if (!other)
		return rove_add_device(name, netdev, net);

	pr_err("%s is already served by %s\n", netdev->name,
	       dev_name(&other->dev));
	ib_device_put(other);
	return -EEXIST;
}

static int newlink(const char *name, struct net_device *netdev)
{
	struct net *net;
	int err;

	if (netdev->type != ARPHRD_ETHER) {
		pr_err("%s is no Ethernet interface\n", netdev->name);
		return -EINVAL;
	}

	rtnl_lock();
	net = maybe_get_net(dev_net(netdev));
	rtnl_unlock();
	if (!net)
		return -ENODEV;

	mutex_lock(&adding_mutex);
	err = add_device(name, netdev, net);
	mutex_unlock(&adding_mutex);
	put_net(net);
	return err;
}

static struct notifier_block notifier = { .notifier_call = on_netdev_event };
static struct rdma_link_ops link_ops = { .type = "rove", .newlink = newlink };

int rove_init_links(void)
{
	int err = register_netdevice_notifier(&notifier);

	if (!err)
		rdma_link_register(&link_ops);
	return err;
}

void rove_exit_links(void)
{
	rdma_link_unregister(&link_ops);
	ib_unregister_driver(DRIVER_ID);
	unregister_netdevice_notifier(&notifier);
}
