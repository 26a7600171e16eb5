// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The core lets only UD QPs in, and keeps one that is attached from going. */
#include "../net/group.h"
#include "qp.h"

int rove_attach_mcast(struct ib_qp *ib, union ib_gid *gid, u16 lid)
{
	struct in6_addr address;
	int err;

	memcpy(&address, gid, sizeof(address));
	err = rove_join_group(&to_rove_device(ib->device)->port, &address,
			      ib->qp_num);
	if (err == -ENOMEM)
		return rove_refuse(ib->device, err,
				   "max_mcast_grp or max_mcast_qp_attach");
	return err ? rove_refuse(
			     ib->device, err,
			     "attach_mcast: a second LID, or IP cannot join") :
		     0;
}

int rove_detach_mcast(struct ib_qp *ib, union ib_gid *gid, u16 lid)
{
	struct in6_addr address;

	memcpy(&address, gid, sizeof(address));
	if (!rove_leave_group(&to_rove_device(ib->device)->port, &address,
			      ib->qp_num))
		return rove_refuse(ib->device, -EINVAL,
				   "detach_mcast: not attached");
	return 0;
}
