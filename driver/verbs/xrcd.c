// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * XRC domains, and the handles that share a target QP. Each part works around a
 * fault of the RDMA core, by which any user could crash the kernel.
 */
#include <linux/fs.h>

#include "xrc.h"

struct rove_xrcd {
	struct ib_xrcd ib;
};

/* An event is copied for each, with interrupts off. */
#define MOST_HANDLES 1024

static DEFINE_MUTEX(opening_mutex);

/* The core holds the domain's inode, but lets its file system be torn down. */
static int alloc_xrcd(struct ib_xrcd *xrcd, struct ib_udata *udata)
{
	if (!udata)
		return rove_refuse(xrcd->device, -EOPNOTSUPP,
				   "open_xrcd: a kernel client");
	if (!rove_take_room(&to_rove_device(xrcd->device)->xrcd_room, false))
		return rove_refuse(xrcd->device, -ENOMEM,
				   "open_xrcd: too many domains");
	if (xrcd->inode)
		atomic_inc(&xrcd->inode->i_sb->s_active);
	return 0;
}

void rove_release_file_system(struct rove_context *context)
{
	if (context->file_system)
		deactivate_super(context->file_system);
	context->file_system = NULL;
}

/* The core puts the inode after this, under a mutex that it holds by now. */
static int dealloc_xrcd(struct ib_xrcd *xrcd, struct ib_udata *udata)
{
	struct rove_context *context =
		rdma_udata_to_drv_context(udata, struct rove_context, ib);

	rove_release_file_system(context);
	if (xrcd->inode)
		context->file_system = xrcd->inode->i_sb;
	atomic_inc(&to_rove_device(xrcd->device)->xrcd_room);
	return 0;
}

/* The stand-in's own handler would take the lock that its caller holds. */
static void pass_event_on(struct ib_event *event, void *context)
{
	struct rove_qp_handle *handle = context;
	struct ib_event copy = *event;
	struct ib_qp *qp;

	lockdep_assert_held(&handle->ib.device->qp_open_list_lock);
	list_for_each_entry(qp, &handle->ib.open_list, open_list) {
		copy.element.qp = qp;
		qp->event_handler(&copy, qp->qp_context);
	}
}

static int stand_in(struct rove_qp_handle *handle, u32 number)
{
	struct ib_qp_open_attr attr = { .event_handler = pass_event_on,
					.qp_context = handle,
					.qp_num = number,
					.qp_type = IB_QPT_XRC_TGT };
	struct ib_qp *opened;
	int err = 0;

	/* So that handles form no chains. */
	lockdep_assert_held(&opening_mutex);
	if (handle->ib.qp_type != IB_QPT_XRC_TGT || handle->opened ||
	    atomic_read(&handle->ib.usecnt) != 1 || number == handle->ib.qp_num)
		return -EINVAL;
	opened = ib_open_qp(handle->ib.xrcd, &attr);
	if (IS_ERR(opened))
		return PTR_ERR(opened);
	if (to_rove_handle(opened->real_qp)->opened)
		err = -EINVAL;
	else if (atomic_read(&opened->real_qp->usecnt) > MOST_HANDLES)
		err = -ENOMEM;
	if (err) {
		ib_destroy_qp(opened);
		return err;
	}
	handle->opened = opened;
	rcu_assign_pointer(handle->qp, to_rove_qp(opened->real_qp));
	return 0;
}

/*
 * In place of the core's OPEN_QP command. That leaves a mutex of the new handle
 * without its initial value, and ATTACH_MCAST takes it.
 */
int rove_open_target(struct ib_qp *ib, u32 number)
{
	int err;

	mutex_lock(&opening_mutex);
	err = stand_in(to_rove_handle(ib->real_qp), number);
	mutex_unlock(&opening_mutex);
	return err ? rove_refuse(ib->device, err,
				 "open_qp: qp_num, or too many handles") :
		     0;
}

const struct ib_device_ops rove_xrc_ops = {
	.alloc_xrcd = alloc_xrcd,
	.dealloc_xrcd = dealloc_xrcd,

	INIT_RDMA_OBJ_SIZE(ib_xrcd, rove_xrcd, ib),
};
