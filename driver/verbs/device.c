// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A device's life, and its objects that are little more than a name. */
#include <linux/module.h>
#include <linux/sched/task.h>
#include <net/addrconf.h>

#include "ah.h"
#include "dm.h"
#include "doorbell.h"
#include "kernel-abi/commands.h"
#include "xrc.h"

struct rove_pd {
	struct ib_pd ib;
};

/* Of all devices. Kernel clients tell them apart by nothing else. */
static DEFINE_XARRAY(guids);

static int alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata)
{
	int err = -EOPNOTSUPP;

	/* A later provider must learn that we did not hear its wishes. */
	if (ib_is_udata_cleared(udata, 0, udata->inlen))
		err = rove_open_doorbell(
			container_of(context, struct rove_context, ib), udata);

	/* After a failure, the core's ioctl forgets its hold on the caller. */
	if (err && context->res.task) {
		put_task_struct(context->res.task);
		context->res.task = NULL;
	}
	return err;
}

static void dealloc_ucontext(struct ib_ucontext *ib)
{
	struct rove_context *context =
		container_of(ib, struct rove_context, ib);

	rove_close_doorbell(context);
	rove_release_file_system(context);
}

/* Rings are plain pages, which a program may keep when the device has gone. */
static void leave_ucontext(struct ib_ucontext *context)
{
}

static int alloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	struct rove_device *device = to_rove_device(pd->device);

	if (!rove_take_room(&device->pd_room, !udata))
		return rove_refuse(pd->device, -ENOMEM, "max_pd");
	return 0;
}

static int dealloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	atomic_inc(&to_rove_device(pd->device)->pd_room);
	return 0;
}

static int modify_device(struct ib_device *ib, int mask,
			 struct ib_device_modify *change)
{
	if (mask != IB_DEVICE_MODIFY_NODE_DESC)
		return rove_refuse(ib, -EOPNOTSUPP, "modify_device: the mask");
	memcpy(ib->node_desc, change->node_desc, sizeof(ib->node_desc));
	return 0;
}

static int add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct rove_gid *gid;
	int err = rove_add_gid(&to_rove_device(attr->device)->port, attr, &gid);

	*context = gid;
	return err;
}

static int del_gid(const struct ib_gid_attr *attr, void **context)
{
	rove_remove_gid(*context);
	return 0;
}

/* Every object and GID has gone, but a packet may still be on its way in. */
static void dealloc_driver(struct ib_device *ib)
{
	struct rove_device *device = to_rove_device(ib);
	struct rove_port *port = &device->port;

	xa_cmpxchg(&guids, be64_to_cpu(ib->node_guid), device, NULL, 0);
	rove_remove_alias(port);
	synchronize_net();
	xa_destroy(&device->addresses);
	rove_free_table(&device->xrc_srqs);
	rove_free_keys(&device->keys);
	rove_free_table(&device->qps);
	free_percpu(port->counters);
	dev_put(port->netdev);
	rove_stop_listening(port->net);
}

static const struct ib_device_ops device_ops = {
	.owner = THIS_MODULE,
	.driver_id = (enum rdma_driver_id)ROVE_DRIVER_ID,
	.uverbs_abi_ver = ROVE_ABI_VERSION,
	.device_group = &rove_attributes,

	.add_gid = add_gid,
	.alloc_pd = alloc_pd,
	.alloc_ucontext = alloc_ucontext,
	.dealloc_driver = dealloc_driver,
	.dealloc_pd = dealloc_pd,
	.dealloc_ucontext = dealloc_ucontext,
	.del_gid = del_gid,
	.disassociate_ucontext = leave_ucontext,
	.enable_driver = rove_catch_up,
	.mmap = rove_mmap,
	.mmap_free = rove_mmap_free,
	.modify_device = modify_device,
	.query_ucontext = rove_query_ucontext,

	INIT_RDMA_OBJ_SIZE(ib_pd, rove_pd, ib),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, rove_context, ib),
	ROVE_OWN_PORT_EVENTS
};

/* Takes all that dealloc_driver() gives up, or nothing. */
static int acquire(struct rove_device *device, struct net_device *netdev,
		   struct net *net)
{
	struct rove_port *port = &device->port;
	int err;

	port->counters =
		__alloc_percpu(ROVE_COUNTER_COUNT * sizeof(u64), sizeof(u64));
	if (!port->counters)
		return -ENOMEM;
	err = rove_init_table(&device->qps);
	if (err)
		goto free_counters;
	err = rove_init_keys(&device->keys);
	if (err)
		goto free_qps;
	err = rove_init_table(&device->xrc_srqs);
	if (err)
		goto free_keys;
	err = rove_listen(net);
	if (err)
		goto free_srqs;

	xa_init_flags(&device->addresses, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_IRQ);
	dev_hold(netdev);
	port->netdev = netdev;
	port->net = net;
	port->name = device->ib.name;
	rove_add_alias(port);
	return 0;

free_srqs:
	rove_free_table(&device->xrc_srqs);
free_keys:
	rove_free_keys(&device->keys);
free_qps:
	rove_free_table(&device->qps);
free_counters:
	free_percpu(port->counters);
	return err;
}

static void describe(struct rove_device *device)
{
	struct ib_device *ib = &device->ib;

	atomic_set(&device->pd_room, ROVE_MAX_PD);
	atomic_set(&device->xrcd_room, ROVE_MAX_XRCD);
	atomic_set(&device->cq_room, ROVE_MAX_CQ);
	atomic_set(&device->srq_room, ROVE_MAX_SRQ);
	atomic_set(&device->qp_room, ROVE_MAX_QP);
	device->direct = true;
	device->port.makes_trains = true;
	device->is_active = rove_link_is_up(device);

	strscpy(ib->node_desc, "rove", sizeof(ib->node_desc));
	ib->node_type = RDMA_NODE_IB_CA;
	ib->phys_port_cnt = 1;
	/* All are alike: a completion is announced where it arises. */
	ib->num_comp_vectors = num_possible_cpus();
	ib->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POST_SEND) |
			       BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);

	/* See rove_open_target(). */
	ib->uverbs_cmd_mask &= ~BIT_ULL(IB_USER_VERBS_CMD_OPEN_QP);
	ib->driver_def = rove_methods;
	ib_set_device_ops(ib, &device_ops);
	ib_set_device_ops(ib, &rove_query_ops);
	ib_set_device_ops(ib, &rove_memory_ops);
	ib_set_device_ops(ib, &rove_dm_ops);
	ib_set_device_ops(ib, &rove_ah_ops);
	ib_set_device_ops(ib, &rove_cq_ops);
	ib_set_device_ops(ib, &rove_srq_ops);
	ib_set_device_ops(ib, &rove_qp_ops);
	ib_set_device_ops(ib, &rove_xrc_ops);
}

/* From the MAC. Where interfaces share one, the bytes in the middle differ. */
static int take_guid(struct rove_device *device)
{
	__be64 *guid = &device->ib.node_guid;
	int err;

	addrconf_addr_eui48((u8 *)guid, device->port.netdev->dev_addr);
	while ((err = xa_insert(&guids, be64_to_cpu(*guid), device,
				GFP_KERNEL)) == -EBUSY)
		be64_add_cpu(guid, -BIT_ULL(24));
	return err;
}

/* Unless all namespaces share it, it would show only in the first. */
static void place(struct ib_device *ib, struct net *net)
{
	if (!rdma_dev_access_netns(ib, net))
		write_pnet(&ib->coredev.rdma_net, net);
}

int rove_add_device(const char *name, struct net_device *netdev,
		    struct net *net)
{
	struct rove_device *device = ib_alloc_device(rove_device, ib);
	int err;

	if (!device)
		return -ENOMEM;

	err = acquire(device, netdev, net);
	if (!err) {
		describe(device);
		place(&device->ib, net);
		err = take_guid(device);
	}
	if (!err)
		err = ib_device_set_netdev(&device->ib,
					   rove_real_netdev(netdev),
					   ROVE_PORT_NUMBER);
	if (!err)
		err = ib_register_device(&device->ib, name, NULL);
	if (err)
		ib_dealloc_device(&device->ib);
	return err;
}
