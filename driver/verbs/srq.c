// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "srq.h"

#include "kernel-abi/commands.h"
#include "post.h"
#include "xrc.h"

struct rove_queue *rove_create_receive_queue(const struct ib_device *device,
					     struct ib_udata *udata,
					     u32 entries, u32 *max_sge)
{
	const u32 header = sizeof(struct rove_recv_wqe);
	const u32 sge_size = sizeof(struct ib_uverbs_sge);
	struct rove_queue *queue;

	if (entries > ROVE_MAX_WR)
		return ERR_PTR(rove_refuse(device, -EINVAL, "max_recv_wr"));
	if (*max_sge > ROVE_MAX_SGE)
		return ERR_PTR(rove_refuse(device, -EINVAL, "max_recv_sge"));

	queue = rove_create_queue(udata, entries, header + *max_sge * sge_size);
	if (!IS_ERR(queue))
		*max_sge = min_t(u32, rove_slot_room(queue, header) / sge_size,
				 ROVE_MAX_SGE);
	return queue;
}

static int init_srq(struct rove_srq *srq, struct ib_srq_attr *attr,
		    struct ib_udata *udata)
{
	struct rove_create_srq_answer answer = {};
	int err;

	srq->queue = rove_create_receive_queue(srq->ib.device, udata,
					       attr->max_wr, &attr->max_sge);
	if (IS_ERR(srq->queue))
		return PTR_ERR(srq->queue);

	srq->client =
		(struct rove_client){ &to_rove_device(srq->ib.device)->keys,
				      srq->ib.pd };
	mutex_init(&srq->modify_mutex);
	spin_lock_init(&srq->lock);
	srq->ring = srq->queue->ring;
	srq->max_sge = attr->max_sge;
	attr->max_wr = rove_queue_depth(srq->queue);

	answer.ring = srq->queue->area->location;
	err = rove_answer(udata, &answer, sizeof(answer));
	if (err)
		rove_destroy_queue(srq->queue);
	return err;
}

static int take_room(struct rove_srq *srq, bool for_kernel)
{
	struct rove_device *device = to_rove_device(srq->ib.device);

	if (srq->ib.srq_type == IB_SRQT_XRC)
		return rove_add_xrc_srq(srq);
	return rove_take_room(&device->srq_room, for_kernel) ? 0 : -ENOMEM;
}

static int create_srq(struct ib_srq *ib, struct ib_srq_init_attr *init,
		      struct ib_udata *udata)
{
	struct rove_srq *srq = to_rove_srq(ib);
	int err;

	if (init->srq_type != IB_SRQT_BASIC &&
	    (init->srq_type != IB_SRQT_XRC || !udata))
		return rove_refuse(ib->device, -EOPNOTSUPP,
				   "create_srq: srq_type");
	if (!init->attr.max_wr)
		return rove_refuse(ib->device, -EINVAL, "create_srq: max_wr");

	err = init_srq(srq, &init->attr, udata);
	if (err)
		return err;
	err = take_room(srq, !udata);
	if (!err)
		return 0;
	rove_destroy_queue(srq->queue);
	return rove_refuse(ib->device, err, "max_srq");
}

static int destroy_srq(struct ib_srq *ib, struct ib_udata *udata)
{
	struct rove_srq *srq = to_rove_srq(ib);

	if (srq->xrc_name)
		rove_remove_xrc_srq(srq);
	else
		atomic_inc(&to_rove_device(ib->device)->srq_room);
	rove_destroy_queue(srq->queue);
	return 0;
}

static struct rove_queue *create_successor(struct rove_srq *srq, u32 entries,
					   struct ib_udata *udata)
{
	struct rove_modify_srq_request request;
	u32 max_sge = srq->max_sge;
	struct rove_queue *queue;

	if (!udata)
		return ERR_PTR(rove_refuse(srq->ib.device, -EOPNOTSUPP,
					   "modify_srq: a kernel client"));
	if (!entries || udata->inlen < sizeof(request))
		return ERR_PTR(rove_refuse(srq->ib.device, -EINVAL,
					   "modify_srq: max_wr"));
	if (ib_copy_from_udata(&request, udata, sizeof(request)))
		return ERR_PTR(-EFAULT);

	queue = rove_create_receive_queue(srq->ib.device, udata, entries,
					  &max_sge);
	if (!IS_ERR(queue) &&
	    copy_to_user(u64_to_user_ptr(request.location_address),
			 &queue->area->location,
			 sizeof(queue->area->location))) {
		rove_destroy_queue(queue);
		return ERR_PTR(-EFAULT);
	}
	return queue;
}

/* `*spare` is the new queue, and after success the old one. */
static int move_to(struct rove_srq *srq, struct rove_queue **spare, u32 entries)
{
	struct rove_ring old, ring = (*spare)->ring;
	u32 count;

	spin_lock_bh(&srq->lock);
	old = srq->ring;
	spin_unlock_bh(&srq->lock);

	/* Without the lock, as it may be many megabytes. */
	count = rove_ring_waiting(&old);
	if (count > entries)
		return rove_refuse(srq->ib.device, -EINVAL,
				   "modify_srq: it holds more");
	rove_copy_entries(&ring, &old, old.index, count, true);

	spin_lock_bh(&srq->lock);
	ring.index = 0;
	rove_ring_consume(&ring, min(srq->ring.index - old.index, count));
	swap(srq->queue, *spare);
	srq->ring = ring;
	spin_unlock_bh(&srq->lock);
	return 0;
}

/* Changes all or nothing. */
static int change(struct rove_srq *srq, const struct ib_srq_attr *attr,
		  enum ib_srq_attr_mask mask, struct rove_queue **spare)
{
	const u32 limit = mask & IB_SRQ_LIMIT ? attr->srq_limit :
						READ_ONCE(srq->limit);
	int err = 0;

	lockdep_assert_held(&srq->modify_mutex);
	if (limit > rove_queue_depth(*spare ?: srq->queue))
		return rove_refuse(srq->ib.device, -EINVAL,
				   "modify_srq: srq_limit");
	if (*spare)
		err = move_to(srq, spare, attr->max_wr);

	if (!err && mask & IB_SRQ_LIMIT) {
		spin_lock_bh(&srq->lock);
		srq->limit = limit;
		spin_unlock_bh(&srq->lock);
	}
	return err;
}

static int modify_srq(struct ib_srq *ib, struct ib_srq_attr *attr,
		      enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct rove_srq *srq = to_rove_srq(ib);
	struct rove_queue *spare = NULL;
	int err;

	if (mask & ~(IB_SRQ_MAX_WR | IB_SRQ_LIMIT))
		return rove_refuse(ib->device, -EINVAL, "modify_srq: the mask");
	if (mask & IB_SRQ_MAX_WR)
		spare = create_successor(srq, attr->max_wr, udata);
	if (IS_ERR(spare))
		return PTR_ERR(spare);

	mutex_lock(&srq->modify_mutex);
	err = change(srq, attr, mask, &spare);
	mutex_unlock(&srq->modify_mutex);
	rove_destroy_queue(spare);
	return err;
}

static int query_srq(struct ib_srq *ib, struct ib_srq_attr *attr)
{
	struct rove_srq *srq = to_rove_srq(ib);

	spin_lock_bh(&srq->lock);
	*attr = (struct ib_srq_attr){ .max_wr = rove_queue_depth(srq->queue),
				      .max_sge = srq->max_sge,
				      .srq_limit = srq->limit };
	spin_unlock_bh(&srq->lock);
	return 0;
}

static int post_srq_recv(struct ib_srq *ib, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	struct rove_srq *srq = to_rove_srq(ib);

	return rove_post_receives(ib->device, srq->queue, srq->max_sge, wr,
				  bad_wr);
}

static void reach_limit(struct rove_srq *srq)
{
	struct ib_event event = { .device = srq->ib.device,
				  .element.srq = &srq->ib,
				  .event = IB_EVENT_SRQ_LIMIT_REACHED };

	WRITE_ONCE(srq->limit, 0);
	if (srq->ib.event_handler)
		srq->ib.event_handler(&event, srq->ib.srq_context);
}

bool rove_take_from_srq(struct rove_srq *srq, struct rove_receive *receive)
{
	bool taken;

	lockdep_assert_in_softirq();
	spin_lock(&srq->lock);
	taken = rove_take_receive(&srq->ring, srq->max_sge, receive);
	if (taken && srq->limit && rove_ring_waiting(&srq->ring) < srq->limit)
		reach_limit(srq);
	spin_unlock(&srq->lock);
	return taken;
}

const struct ib_device_ops rove_srq_ops = {
	.create_srq = create_srq,
	.destroy_srq = destroy_srq,
	.modify_srq = modify_srq,
	.post_srq_recv = post_srq_recv,
	.query_srq = query_srq,

	INIT_RDMA_OBJ_SIZE(ib_srq, rove_srq, ib),
};
