// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Kernel clients create and destroy address handles in any context. */
#include "ah.h"

#include "kernel-abi/commands.h"
#include "queue.h"

static int publish(struct rove_device *device, struct rove_address *address,
		   bool for_kernel, u32 *index)
{
	const u32 first = 1 + for_kernel * ROVE_MAX_AH;
	unsigned long flags;
	int err;

	/* In turn, so that a stale request does not find a newer handle. */
	xa_lock_irqsave(&device->addresses, flags);
	err = __xa_alloc_cyclic(&device->addresses, index, address,
				XA_LIMIT(first, first + ROVE_MAX_AH - 1),
				&device->next_address[for_kernel],
				GFP_ATOMIC | __GFP_NOWARN);
	xa_unlock_irqrestore(&device->addresses, flags);
	return err < 0 ? rove_refuse(&device->ib, -ENOMEM, "max_ah") : 0;
}

static int destroy_ah(struct ib_ah *ib, u32 destroy_flags)
{
	struct xarray *addresses = &to_rove_device(ib->device)->addresses;
	struct rove_address *address;
	unsigned long flags;

	xa_lock_irqsave(addresses, flags);
	address = __xa_erase(addresses, to_rove_ah(ib)->index);
	xa_unlock_irqrestore(addresses, flags);
	kfree_rcu(address, rcu);
	return 0;
}

static int create_ah(struct ib_ah *ib, struct rdma_ah_init_attr *init,
		     struct ib_udata *udata)
{
	const bool may_sleep = init->flags & RDMA_CREATE_AH_SLEEPABLE;
	struct rove_device *device = to_rove_device(ib->device);
	struct rove_create_ah_answer answer = {};
	struct rove_address *address;
	int err;

	address = kmalloc(sizeof(*address), may_sleep ?
						    GFP_KERNEL_ACCOUNT :
						    GFP_ATOMIC | __GFP_NOWARN);
	if (!address)
		return -ENOMEM;

	address->pd = ib->pd;
	err = rove_init_path(&device->port, init->ah_attr, get_random_u32(), 1,
			     &address->path);
	if (err)
		rove_trace_refusal(
			ib->device, err,
			"create_ah: sgid_index, or the kind of dgid");
	else
		err = publish(device, address, !udata, &answer.index);
	if (err) {
		kfree(address);
		return err;
	}

	to_rove_ah(ib)->index = answer.index;
	err = rove_answer(udata, &answer, sizeof(answer));
	if (err)
		destroy_ah(ib, 0);
	return err;
}

const struct rove_path *rove_find_path(struct rove_device *device,
				       const struct ib_pd *pd, u32 index)
{
	const struct rove_address *address = xa_load(&device->addresses, index);

	return address && address->pd == pd ? &address->path : NULL;
}

const struct ib_device_ops rove_ah_ops = {
	.create_ah = create_ah,
	.create_user_ah = create_ah,
	.destroy_ah = destroy_ah,

	INIT_RDMA_OBJ_SIZE(ib_ah, rove_ah, ib),
};
