// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "xrc.h"

/* Apart from its SRQ, which the core frees without a grace period. */
struct rove_xrc_name {
	struct rove_entry entry;
	/* These two are only for comparing. */
	const struct ib_xrcd *domain;
	const struct ib_pd *pd;
	spinlock_t lock;
	/* NULL once it has gone. */
	struct rove_srq *srq;
	struct rcu_head rcu;
};

int rove_add_xrc_srq(struct rove_srq *srq)
{
	struct rove_xrc_name *name = kzalloc(sizeof(*name), GFP_KERNEL_ACCOUNT);
	struct rove_device *device = to_rove_device(srq->ib.device);
	int err;

	if (!name)
		return -ENOMEM;
	name->domain = srq->ib.ext.xrc.xrcd;
	name->pd = srq->ib.pd;
	name->srq = srq;
	spin_lock_init(&name->lock);
	err = rove_add_entry(&device->xrc_srqs, &name->entry, &device->srq_room,
			     false);
	if (err) {
		kfree(name);
		return err;
	}
	srq->xrc_name = name;
	srq->ib.ext.xrc.srq_num = name->entry.number;
	return 0;
}

void rove_remove_xrc_srq(struct rove_srq *srq)
{
	struct rove_device *device = to_rove_device(srq->ib.device);
	struct rove_xrc_name *name = srq->xrc_name;

	rove_remove_entry(&device->xrc_srqs, &name->entry, &device->srq_room);
	spin_lock_bh(&name->lock);
	name->srq = NULL;
	spin_unlock_bh(&name->lock);
	kfree_rcu(name, rcu);
}

/* Under RCU. */
static struct rove_xrc_name *find_name(const struct rove_qp *qp, u32 number)
{
	struct rove_entry *entry =
		rove_find_entry(&qp->device->xrc_srqs, number);
	struct rove_xrc_name *name;

	lockdep_assert_held(&qp->engines[ROVE_RESPONDER].lock);
	if (!entry)
		return NULL;
	name = container_of(entry, struct rove_xrc_name, entry);
	return name->domain == qp->xrc_domain ? name : NULL;
}

/* A target sends no requests, so its client is the responder's alone. */
bool rove_host_use_keys_of(struct rove_transport *transport, u32 srq_number)
{
	struct rove_qp *qp = rove_host_of(transport);
	const struct rove_xrc_name *name = find_name(qp, srq_number);

	qp->client.pd = name ? name->pd : NULL;
	return name;
}

bool rove_xrc_take(struct rove_qp *qp, struct rove_receive *receive)
{
	struct rove_xrc_name *name =
		find_name(qp, qp->transport.responder.srq_number);
	bool taken;

	if (!name)
		return false;
	spin_lock(&name->lock);
	taken = name->srq && rove_take_from_srq(name->srq, receive);
	spin_unlock(&name->lock);
	return taken;
}

/* A receive whose SRQ has gone is owed no completion. */
bool rove_xrc_complete(struct rove_qp *qp,
		       const struct rove_completion *completion)
{
	struct rove_xrc_name *name =
		find_name(qp, qp->transport.responder.srq_number);
	bool has_room;

	if (!name)
		return true;
	spin_lock(&name->lock);
	has_room = !name->srq ||
		   rove_add_completion(to_rove_cq(name->srq->ib.ext.cq), qp->ib,
				       completion);
	spin_unlock(&name->lock);
	return has_room;
}
