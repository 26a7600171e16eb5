// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * ibv_rereg_mr(). A region never changes under an access, so a new one takes
 * its key. An access sees one or the other, and a failure changes nothing.
 */
#include <rdma/ib_umem.h>

#include "pager.h"
#include "region.h"

/* In another process, the same addresses would be other memory. */
static int back_as_before(struct rove_region *region,
			  const struct rove_region *old)
{
	const struct rove_pager *pager = old->pager;

	if (current->mm != (pager ? pager->notifier.mm : old->umem->owning_mm))
		return rove_refuse(old->ib.device, -EPERM,
				   "rereg_mr: another process's memory");
	return rove_back_region(region,
				pager ? pager->base + old->key.position :
					old->umem->address);
}

/* Pinned pages must stay the same, whatever is mapped there by now. */
static bool can_keep_memory(const struct rove_region *old, int access)
{
	if ((old->key.access ^ access) & IB_ACCESS_ON_DEMAND)
		return false;
	return old->pager || old->umem->writable || !ib_access_writable(access);
}

static void take_memory(struct rove_region *region, struct rove_region *old)
{
	region->key.position = old->key.position;
	region->pages = old->pages;
	region->pager = old->pager;
	region->umem = old->umem;
	old->has_lost_memory = true;
}

struct ib_mr *rove_rereg_user_mr(struct ib_mr *mr, int flags, u64 start,
				 u64 length, u64 iova, int access,
				 struct ib_pd *pd, struct ib_udata *udata)
{
	struct rove_region *old = to_rove_region(mr), *region;
	const bool moves = flags & IB_MR_REREG_TRANS;
	bool keeps_memory;
	int err = 0;

	if (!(flags & IB_MR_REREG_ACCESS))
		access = old->key.access;
	region = rove_new_region(pd, moves ? length : mr->length,
				 moves ? iova : mr->iova, access);
	if (IS_ERR(region))
		return ERR_CAST(region);

	keeps_memory = !moves && can_keep_memory(old, access);
	if (moves)
		err = rove_back_region(region, start);
	else if (!keeps_memory)
		err = back_as_before(region, old);
	if (!err && atomic_cmpxchg(&old->windows, 0, -1))
		err = rove_refuse(mr->device, -EBUSY,
				  "rereg_mr: a window is bound");
	if (err)
		return rove_discard_region(region, err);

	if (keeps_memory)
		take_memory(region, old);
	rove_replace_key(&old->key, &region->key);
	old->has_lost_key = true;
	region->ib.lkey = region->ib.rkey = region->key.value;
	return &region->ib;
}
