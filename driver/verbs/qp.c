// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creating and destroying QPs. */
#include "qp.h"

#include "kernel-abi/commands.h"
#include "post.h"

/* kmalloc() would round a QP up to twice its size. */
static struct kmem_cache *qp_cache;

int rove_init_qps(void)
{
	qp_cache = KMEM_CACHE(rove_qp, SLAB_ACCOUNT);
	return qp_cache ? 0 : -ENOMEM;
}

void rove_exit_qps(void)
{
	rcu_barrier();
	kmem_cache_destroy(qp_cache);
}

static int service_of(const struct ib_qp_init_attr *init, bool has_udata)
{
	switch (init->qp_type) {
	case IB_QPT_RC:
		return ROVE_RC;
	case IB_QPT_XRC_INI:
		return has_udata ? ROVE_XRC : -EOPNOTSUPP;
	case IB_QPT_XRC_TGT:
		/* The core would let the SRQ go while the QP is there. */
		return init->xrcd && !init->srq ? ROVE_XRC : -EOPNOTSUPP;
	case IB_QPT_UC:
		return ROVE_UC;
	case IB_QPT_UD:
	case IB_QPT_GSI:
		return ROVE_UD;
	default:
		return -EOPNOTSUPP;
	}
}

static size_t size_of_requests(const struct rove_requester *requester)
{
	return (requester->ring.mask + 1) * sizeof(*requester->requests);
}

/* These two raise `cap` to what the ring has room for. */
static int create_send_queue(struct rove_qp *qp, struct ib_qp_cap *cap,
			     struct ib_udata *udata)
{
	struct rove_requester *requester = &qp->transport.requester;
	const u32 header = sizeof(struct rove_send_wqe);
	const u32 sge_size = sizeof(struct ib_uverbs_sge);
	struct rove_queue *queue;
	u32 room;

	if (cap->max_send_wr > ROVE_MAX_WR)
		return rove_refuse(qp->ib->device, -EINVAL, "max_send_wr");
	if (cap->max_send_sge > ROVE_MAX_SGE)
		return rove_refuse(qp->ib->device, -EINVAL, "max_send_sge");
	if (cap->max_inline_data > ROVE_MAX_INLINE)
		return rove_refuse(qp->ib->device, -EINVAL, "max_inline_data");

	room = max(cap->max_send_sge * sge_size, cap->max_inline_data);
	queue = rove_create_queue(udata, cap->max_send_wr, header + room);
	if (IS_ERR(queue))
		return PTR_ERR(queue);
	qp->engines[ROVE_REQUESTER].queue = queue;

	room = rove_slot_room(queue, header);
	cap->max_send_wr = rove_queue_depth(queue);
	cap->max_send_sge = min_t(u32, room / sge_size, ROVE_MAX_SGE);
	cap->max_inline_data = min_t(u32, room, ROVE_MAX_INLINE);

	requester->ring = queue->ring;
	requester->max_sge = cap->max_send_sge;
	requester->max_inline = cap->max_inline_data;
	requester->requests = rove_alloc_bytes(size_of_requests(requester));
	return requester->requests ? 0 : -ENOMEM;
}

static int create_receive_queue(struct rove_qp *qp, struct ib_qp_cap *cap,
				struct ib_udata *udata)
{
	struct rove_queue *queue;

	if (qp->srq || qp->transport.service == ROVE_XRC) {
		cap->max_recv_wr = cap->max_recv_sge = 0;
		return 0;
	}

	queue = rove_create_receive_queue(qp->ib->device, udata,
					  cap->max_recv_wr, &cap->max_recv_sge);
	if (IS_ERR(queue))
		return PTR_ERR(queue);
	qp->engines[ROVE_RESPONDER].queue = queue;

	cap->max_recv_wr = rove_queue_depth(queue);
	qp->transport.responder.ring = queue->ring;
	qp->transport.responder.max_sge = cap->max_recv_sge;
	return 0;
}

static int make_room_for_receive(struct rove_qp *qp)
{
	struct rove_responder *responder = &qp->transport.responder;
	u32 most = qp->srq ? qp->srq->max_sge : responder->max_sge;

	if (qp->xrc_domain)
		most = ROVE_MAX_SGE;
	responder->receive.list = kmalloc_array(
		most, sizeof(*responder->receive.list), GFP_KERNEL_ACCOUNT);
	return responder->receive.list ? 0 : -ENOMEM;
}

static int create_queues(struct rove_qp *qp, struct ib_udata *udata)
{
	struct rove_create_qp_answer answer = {};
	int err = create_send_queue(qp, &qp->attr.cap, udata);

	if (!err)
		err = create_receive_queue(qp, &qp->attr.cap, udata);
	if (!err)
		err = make_room_for_receive(qp);
	if (err)
		return err;

	answer.send = qp->engines[ROVE_REQUESTER].queue->area->location;
	if (qp->engines[ROVE_RESPONDER].queue)
		answer.recv = qp->engines[ROVE_RESPONDER].queue->area->location;
	return rove_answer(udata, &answer, sizeof(answer));
}

static void free_memory(struct rcu_head *rcu)
{
	kmem_cache_free(qp_cache, container_of(rcu, struct rove_qp, rcu));
}

static void free_qp(struct rove_qp *qp)
{
	rove_destroy_queue(qp->engines[ROVE_REQUESTER].queue);
	rove_destroy_queue(qp->engines[ROVE_RESPONDER].queue);
	rove_free_bytes(qp->transport.requester.requests,
			size_of_requests(&qp->transport.requester));
	kfree(qp->transport.responder.receive.list);
	kfree(qp->more_answers);
	rove_put_user(qp->user);
	call_rcu(&qp->rcu, free_memory);
}

static int publish(struct rove_qp *qp)
{
	const int err = rove_add_entry(&qp->device->qps, &qp->entry,
				       &qp->device->qp_room,
				       rove_is_kernels(qp));

	return err ? rove_refuse(qp->ib->device, err, "max_qp") : 0;
}

/* Each end of XRC has one side. The target's send queue holds nothing. */
static void attach(struct rove_qp *qp, const struct ib_qp_init_attr *init)
{
	if (init->qp_type == IB_QPT_XRC_TGT) {
		qp->xrc_domain = init->xrcd;
		/* The core checks paths by it, and another handle may set it. */
		qp->ib->port = ROVE_PORT_NUMBER;
		return;
	}
	qp->attr.cap = init->cap;
	qp->engines[ROVE_REQUESTER].cq = to_rove_cq(init->send_cq);
	if (init->qp_type == IB_QPT_XRC_INI)
		return;
	qp->srq = init->srq ? to_rove_srq(init->srq) : NULL;
	qp->engines[ROVE_RESPONDER].cq = to_rove_cq(init->recv_cq);
}

static int create_qp(struct ib_qp *ib, struct ib_qp_init_attr *init,
		     struct ib_udata *udata)
{
	const int service = service_of(init, udata);
	struct rove_qp *qp;
	int err;

	if (service < 0 || init->rwq_ind_tbl)
		return rove_refuse(ib->device, -EOPNOTSUPP,
				   "create_qp: qp_type");
	if (init->create_flags)
		return rove_refuse(ib->device, -EOPNOTSUPP,
				   "create_qp: create_flags");
	if (service != ROVE_XRC && (!init->send_cq || !init->recv_cq))
		return rove_refuse(ib->device, -EINVAL, "create_qp: no CQ");

	qp = kmem_cache_zalloc(qp_cache, GFP_KERNEL);
	if (!qp)
		return -ENOMEM;

	qp->entry.number = init->qp_type == IB_QPT_GSI ? ROVE_GSI_NUMBER : 0;
	qp->device = to_rove_device(ib->device);
	qp->ib = ib;
	qp->client = (struct rove_client){
		&qp->device->keys, ib->pd,
		atomic64_inc_return(&qp->device->last_qp_serial)
	};
	if (udata)
		qp->doorbell = rdma_udata_to_drv_context(
				       udata, struct rove_context, ib)
				       ->doorbell;
	qp->transport.service = service;
	attach(qp, init);
	qp->transport.requester.signals_all = init->sq_sig_type ==
					      IB_SIGNAL_ALL_WR;
	rove_setup_engines(qp);

	qp->user = rove_get_user();
	err = qp->user ? create_queues(qp, udata) : -ENOMEM;
	if (!err)
		err = publish(qp);
	if (err) {
		free_qp(qp);
		return err;
	}

	ib->qp_num = qp->transport.number = qp->entry.number;
	init->cap = qp->attr.cap;
	to_rove_handle(ib)->own = qp;
	rcu_assign_pointer(to_rove_handle(ib)->qp, qp);
	return 0;
}

static int destroy_qp(struct ib_qp *ib, struct ib_udata *udata)
{
	struct rove_qp_handle *handle = to_rove_handle(ib);
	struct rove_qp *qp = handle->own;

	RCU_INIT_POINTER(handle->qp, NULL);
	if (handle->opened)
		ib_destroy_qp(handle->opened);
	rove_remove_entry(&qp->device->qps, &qp->entry, &qp->device->qp_room);
	rove_lock_qp(qp);
	rove_reset_engines(qp);
	rove_unlock_qp(qp);
	rove_stop_engines(qp);
	free_qp(qp);
	return 0;
}

const struct ib_device_ops rove_qp_ops = {
	.attach_mcast = rove_attach_mcast,
	.create_qp = create_qp,
	.destroy_qp = destroy_qp,
	.detach_mcast = rove_detach_mcast,
	.fill_res_qp_entry = rove_fill_res_qp_entry,
	.modify_qp = rove_modify_qp,
	.post_recv = rove_post_recv,
	.post_send = rove_post_send,
	.query_qp = rove_query_qp,

	INIT_RDMA_OBJ_SIZE(ib_qp, rove_qp_handle, ib),
};
