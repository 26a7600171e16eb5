// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cq.h"

#define PROGRAM_FLAGS                              \
	(IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION | \
	 IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN)

static struct rove_queue *create_queue(struct ib_cq *ib, struct ib_udata *udata,
				       u32 entries)
{
	static const u32 entry_sizes[] = {
		[ROVE_PLAIN_WC] = sizeof(struct ib_uverbs_wc),
		[ROVE_STAMPED_WC] = sizeof(struct rove_stamped_wc),
		[ROVE_KERNEL_WC] = sizeof(struct ib_wc),
	};
	struct rove_queue *queue;
	int err;

	if (!entries || entries > ROVE_MAX_CQE)
		return ERR_PTR(rove_refuse(ib->device, -EINVAL, "CQ: cqe"));

	queue = rove_create_queue(udata, entries,
				  entry_sizes[to_rove_cq(ib)->format]);
	if (IS_ERR(queue))
		return queue;
	err = rove_answer(udata, &queue->area->location,
			  sizeof(queue->area->location));
	if (err) {
		rove_destroy_queue(queue);
		return ERR_PTR(err);
	}
	return queue;
}

static int create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr,
		     struct rove_cq_call *call)
{
	struct rove_device *device = to_rove_device(ib->device);
	struct ib_udata *udata = rove_cq_udata(call);
	struct rove_cq *cq = to_rove_cq(ib);

	if (attr->flags & ~(udata ? PROGRAM_FLAGS : 0))
		return rove_refuse(ib->device, -EOPNOTSUPP, "create_cq: flags");
	if (!rove_take_room(&device->cq_room, !udata))
		return rove_refuse(ib->device, -ENOMEM, "max_cq");

	if (!udata)
		cq->format = ROVE_KERNEL_WC;
	else if (attr->flags & IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION)
		cq->format = ROVE_STAMPED_WC;
	cq->ignores_overrun = attr->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;
	cq->queue = create_queue(ib, udata, attr->cqe);
	if (IS_ERR(cq->queue)) {
		atomic_inc(&device->cq_room);
		return PTR_ERR(cq->queue);
	}
	mutex_init(&cq->resize_mutex);
	spin_lock_init(&cq->lock);
	rove_init_moderation(cq);
	cq->ring = cq->queue->ring;
	ib->cqe = cq->ring.mask;
	return 0;
}

static int destroy_cq(struct ib_cq *ib, struct ib_udata *udata)
{
	rove_stop_moderation(to_rove_cq(ib));
	rove_destroy_queue(to_rove_cq(ib)->queue);
	atomic_inc(&to_rove_device(ib->device)->cq_room);
	return 0;
}

/* `*spare` is the new queue, and after success the old one. */
static int move_to(struct rove_cq *cq, struct rove_queue **spare, u32 entries)
{
	struct rove_ring old, ring = (*spare)->ring;
	u32 count, added;
	int err = -EINVAL;

	spin_lock_bh(&cq->lock);
	old = cq->ring;
	spin_unlock_bh(&cq->lock);

	/* The bulk without the lock, as it may be many megabytes. */
	count = rove_ring_untaken(&old);
	if (count > entries)
		return err;
	rove_copy_entries(&ring, &old, old.index - count, count, true);

	spin_lock_bh(&cq->lock);
	added = cq->ring.index - old.index;
	if (added <= ring.mask - count) {
		rove_copy_entries(&ring, &old, old.index, added, false);
		swap(cq->queue, *spare);
		cq->ring = ring;
		cq->ib.cqe = ring.mask;
		err = 0;
	}
	spin_unlock_bh(&cq->lock);
	return err;
}

static int resize(struct ib_cq *ib, rove_cq_size entries,
		  struct ib_udata *udata)
{
	struct rove_cq *cq = to_rove_cq(ib);
	struct rove_queue *spare;
	int err;

	if (!udata)
		return rove_refuse(ib->device, -EOPNOTSUPP,
				   "resize_cq: a kernel client");
	spare = create_queue(ib, udata, entries);
	if (IS_ERR(spare))
		return PTR_ERR(spare);

	mutex_lock(&cq->resize_mutex);
	err = move_to(cq, &spare, entries);
	mutex_unlock(&cq->resize_mutex);
	rove_destroy_queue(spare);
	return err ? rove_refuse(ib->device, err, "resize_cq: it holds more") :
		     0;
}

static void write_for_kernel(struct ib_wc *to, struct ib_qp *qp,
			     const struct rove_completion *completion)
{
	const struct rove_origin *origin = completion->origin;
	const struct ib_uverbs_wc *from = &completion->wc;

	*to = (struct ib_wc){ .wr_id = from->wr_id,
			      .status = from->status,
			      .opcode = from->opcode,
			      .byte_len = from->byte_len,
			      .qp = qp,
			      .ex.imm_data = from->ex.imm_data,
			      .src_qp = from->src_qp,
			      .wc_flags = from->wc_flags,
			      .port_num = ROVE_PORT_NUMBER };
	/* post.c writes a registration as a bind. */
	if (to->opcode == IB_WC_BIND_MW)
		to->opcode = IB_WC_REG_MR;
	if (!origin)
		return;

	to->wc_flags |= IB_WC_WITH_NETWORK_HDR_TYPE;
	to->network_hdr_type = origin->is_ipv4 ? RDMA_NETWORK_IPV4 :
						 RDMA_NETWORK_IPV6;
	to->vlan_id = origin->vlan;
	if (origin->vlan != ROVE_NO_VLAN)
		to->wc_flags |= IB_WC_WITH_VLAN;
}

static void write_stamped(struct rove_stamped_wc *to,
			  const struct rove_completion *completion)
{
	const ktime_t now = ktime_get();

	to->wc = completion->wc;
	to->device_time = ktime_to_ns(now);
	to->wall_time = ktime_to_ns(ktime_mono_to_real(now));
}

void rove_announce(struct rove_cq *cq)
{
	lockdep_assert_held(&cq->lock);
	atomic_xchg(&cq->armed, 0);
	if (cq->ib.comp_handler)
		cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
}

static void notify(struct rove_cq *cq, const struct rove_completion *completion)
{
	const bool solicited = completion->solicited || completion->wc.status;
	const int wanted = solicited ? IB_CQ_SOLICITED_MASK : IB_CQ_NEXT_COMP;

	/* Pairs with req_notify_cq(): we see the arming, or it the entry. */
	smp_mb();
	if (!(atomic_read(&cq->armed) & wanted))
		return;
	if (cq->moderation.count)
		rove_moderate(cq);
	else
		rove_announce(cq);
}

static void overflow(struct rove_cq *cq)
{
	struct ib_event event = { .device = cq->ib.device,
				  .element.cq = &cq->ib,
				  .event = IB_EVENT_CQ_ERR };

	rove_count(&to_rove_device(cq->ib.device)->port, ROVE_CQ_OVERFLOWS);
	cq->has_overflowed = !cq->ignores_overrun;
	if (cq->has_overflowed && cq->ib.event_handler)
		cq->ib.event_handler(&event, cq->ib.cq_context);
}

bool rove_add_completion(struct rove_cq *cq, struct ib_qp *qp,
			 const struct rove_completion *completion)
{
	struct rove_ring *ring = &cq->ring;
	bool is_sound;

	lockdep_assert_in_softirq();
	spin_lock(&cq->lock);
	is_sound = !cq->has_overflowed;
	if (unlikely(is_sound && rove_ring_is_full(ring))) {
		overflow(cq);
		is_sound = !cq->has_overflowed;
	} else if (likely(is_sound)) {
		void *slot = rove_ring_slot(ring, ring->index);

		if (likely(cq->format == ROVE_PLAIN_WC))
			memcpy(slot, &completion->wc, sizeof(completion->wc));
		else if (cq->format == ROVE_STAMPED_WC)
			write_stamped(slot, completion);
		else
			write_for_kernel(slot, qp, completion);
		rove_ring_produce(ring, 1);
		notify(cq, completion);
	}
	spin_unlock(&cq->lock);
	return is_sound;
}

static int poll_cq(struct ib_cq *ib, int most, struct ib_wc *wc)
{
	struct rove_queue *queue = to_rove_cq(ib)->queue;
	struct rove_ring *ring = &queue->ring;
	unsigned long flags;
	int count, i;

	spin_lock_irqsave(&queue->client_lock, flags);
	count = min_t(int, rove_ring_waiting(ring), max(most, 0));
	for (i = 0; i < count; i++)
		memcpy(&wc[i], rove_ring_slot(ring, ring->index + i),
		       sizeof(*wc));
	rove_ring_consume(ring, count);
	spin_unlock_irqrestore(&queue->client_lock, flags);
	return count;
}

static int req_notify_cq(struct ib_cq *ib, enum ib_cq_notify_flags notify_flags)
{
	struct rove_cq *cq = to_rove_cq(ib);
	unsigned long flags;
	bool missed;

	atomic_or(notify_flags & IB_CQ_SOLICITED_MASK, &cq->armed);
	/* Pairs with notify(). */
	smp_mb__after_atomic();
	if (!(notify_flags & IB_CQ_REPORT_MISSED_EVENTS))
		return 0;

	/* Only a kernel client can ask that, and its queue never changes. */
	spin_lock_irqsave(&cq->queue->client_lock, flags);
	missed = rove_ring_waiting(&cq->queue->ring);
	spin_unlock_irqrestore(&cq->queue->client_lock, flags);
	return missed;
}

const struct ib_device_ops rove_cq_ops = {
	.create_cq = create_cq,
	.destroy_cq = destroy_cq,
	.modify_cq = rove_modify_cq,
	.poll_cq = poll_cq,
	.req_notify_cq = req_notify_cq,
	.resize_user_cq = resize,

	INIT_RDMA_OBJ_SIZE(ib_cq, rove_cq, ib),
};
