// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Posting for kernel clients: we are their provider, and write the same rings.
 * They may hold any lock, so a worker does the rest.
 */
#include "post.h"

#include "ah.h"
#include "doorbell.h"
#include "qp.h"

static_assert(sizeof(struct ib_sge) == sizeof(struct ib_uverbs_sge));
static_assert(ROVE_SEND_FENCE == IB_SEND_FENCE &&
	      ROVE_SEND_SIGNALED == IB_SEND_SIGNALED &&
	      ROVE_SEND_SOLICITED == IB_SEND_SOLICITED &&
	      ROVE_SEND_INLINE == IB_SEND_INLINE);

#define KNOWN_FLAGS \
	(IB_SEND_FENCE | IB_SEND_SIGNALED | IB_SEND_SOLICITED | IB_SEND_INLINE)

static int measure(struct rove_payload *payload, const struct ib_sge *list,
		   u32 count, u32 max_sge)
{
	u64 length = 0;
	u32 i;

	if (count > max_sge)
		return -EINVAL;
	for (i = 0; i < count; i++)
		length += list[i].length;
	*payload = (struct rove_payload){ .length = length, .num_sge = count };
	return length > ROVE_MAX_MESSAGE ? -EINVAL : 0;
}

static int write_data(const struct rove_requester *requester,
		      struct rove_send_wqe *wqe, const struct ib_send_wr *wr)
{
	const struct ib_sge *list = wr->sg_list;
	void *data = wqe->data;
	int err, i;

	err = measure(&wqe->payload, list, wr->num_sge, requester->max_sge);
	if (err)
		return err;
	if (!(wr->send_flags & IB_SEND_INLINE)) {
		memcpy(data, list, wr->num_sge * sizeof(*list));
		return 0;
	}

	if (wqe->payload.length > requester->max_inline)
		return -EINVAL;
	for (i = 0; i < wr->num_sge; data += list[i++].length)
		memcpy(data, (void *)(uintptr_t)list[i].addr, list[i].length);
	return 0;
}

static void write_target(struct rove_send_wqe *wqe, const struct ib_send_wr *wr,
			 enum rove_service service)
{
	if (service == ROVE_UD) {
		wqe->datagram.ah_index = to_rove_ah(ud_wr(wr)->ah)->index;
		wqe->datagram.qp_num = ud_wr(wr)->remote_qpn;
		wqe->datagram.qkey = ud_wr(wr)->remote_qkey;
		return;
	}

	switch (wr->opcode) {
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
		wqe->rdma.address = rdma_wr(wr)->remote_addr;
		wqe->rdma.rkey = rdma_wr(wr)->rkey;
		break;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		wqe->atomic.address = atomic_wr(wr)->remote_addr;
		wqe->atomic.rkey = atomic_wr(wr)->rkey;
		wqe->atomic.compare_or_add = atomic_wr(wr)->compare_add;
		wqe->atomic.swap = atomic_wr(wr)->swap;
		break;
	default:
		break;
	}
}

/* To the transport it is a bind. Nothing earlier can be using a closed key. */
static void write_registration(struct rove_send_wqe *wqe,
			       const struct ib_reg_wr *wr)
{
	wqe->opcode = IB_WR_BIND_MW;
	if (!(wqe->flags & ROVE_SEND_FENCE))
		wqe->flags |= ROVE_SEND_UNORDERED;
	wqe->bind = (struct rove_bind_target){ .address = wr->mr->iova,
					       .length = wr->mr->length,
					       .old_rkey = wr->mr->rkey,
					       .new_rkey = wr->key,
					       .access = wr->access };
}

static bool can_post(enum rove_service service, enum ib_wr_opcode opcode)
{
	if (opcode == IB_WR_REG_MR)
		return rove_can_request(service, IB_WR_BIND_MW);
	/* Kernel clients have no windows, and no structures for the last two. */
	return opcode != IB_WR_BIND_MW && opcode < ROVE_WR_FLUSH &&
	       rove_can_request(service, opcode);
}

static int write_send(struct rove_qp *qp, struct rove_ring *ring,
		      const struct ib_send_wr *wr)
{
	struct rove_send_wqe *wqe = rove_ring_slot(ring, ring->index);
	const struct rove_transport *transport = &qp->transport;
	const struct ib_device *device = &qp->device->ib;

	if (rove_ring_is_full(ring))
		return rove_refuse(device, -ENOMEM, "post_send: a full queue");

	wqe->wr_id = wr->wr_id;
	/* A flush needs no more. ib_drain_sq() posts a WRITE on any QP. */
	wqe->opcode = U32_MAX;
	if (rove_has_failed(transport))
		return 0;
	if (READ_ONCE(qp->attr.qp_state) < IB_QPS_RTS)
		return rove_refuse(device, -EINVAL, "post_send: before RTS");
	if (!can_post(transport->service, wr->opcode))
		return rove_refuse(device, -EINVAL, "post_send: opcode");

	wqe->opcode = wr->opcode;
	wqe->flags = wr->send_flags & KNOWN_FLAGS;
	wqe->immediate = wr->ex.imm_data;
	if (wr->opcode == IB_WR_REG_MR)
		write_registration(wqe, reg_wr(wr));
	/* Clients leave the other fields of these two unset. */
	if (wr->opcode == IB_WR_REG_MR || wr->opcode == IB_WR_LOCAL_INV)
		return 0;

	write_target(wqe, wr, transport->service);
	if (write_data(&transport->requester, wqe, wr))
		return rove_refuse(device, -EINVAL, "post_send: sg_list");
	return 0;
}

static int post_sends(struct rove_qp *qp, const struct ib_send_wr *wr,
		      const struct ib_send_wr **bad_wr)
{
	struct rove_queue *queue = qp->engines[ROVE_REQUESTER].queue;
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&queue->client_lock, flags);
	for (; wr; wr = wr->next) {
		err = write_send(qp, &queue->ring, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
		rove_ring_produce(&queue->ring, 1);
	}
	spin_unlock_irqrestore(&queue->client_lock, flags);
	rove_host_wake(&qp->transport, ROVE_REQUESTER);
	return err;
}

int rove_post_send(struct ib_qp *ib, const struct ib_send_wr *wr,
		   const struct ib_send_wr **bad_wr)
{
	struct rove_qp *qp = to_rove_qp(ib);

	if (rove_is_kernels(qp))
		return post_sends(qp, wr, bad_wr);
	if (wr || !qp->doorbell) {
		*bad_wr = wr;
		return -EOPNOTSUPP;
	}
	return rove_ring_doorbell(qp->doorbell, qp->entry.number, false);
}

static int write_receive(struct rove_ring *ring, u32 max_sge,
			 const struct ib_recv_wr *wr)
{
	struct rove_recv_wqe *wqe = rove_ring_slot(ring, ring->index);
	int err;

	if (rove_ring_is_full(ring))
		return -ENOMEM;
	err = measure(&wqe->payload, wr->sg_list, wr->num_sge, max_sge);
	if (err)
		return err;

	wqe->wr_id = wr->wr_id;
	memcpy(wqe->data, wr->sg_list, wr->num_sge * sizeof(*wr->sg_list));
	return 0;
}

int rove_post_receives(const struct ib_device *device, struct rove_queue *queue,
		       u32 max_sge, const struct ib_recv_wr *wr,
		       const struct ib_recv_wr **bad_wr)
{
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&queue->client_lock, flags);
	for (; wr; wr = wr->next) {
		err = write_receive(&queue->ring, max_sge, wr);
		if (err) {
			rove_trace_refusal(
				device, err,
				"post_recv: a full queue, or sg_list");
			*bad_wr = wr;
			break;
		}
		rove_ring_produce(&queue->ring, 1);
	}
	spin_unlock_irqrestore(&queue->client_lock, flags);
	return err;
}

int rove_post_recv(struct ib_qp *ib, const struct ib_recv_wr *wr,
		   const struct ib_recv_wr **bad_wr)
{
	struct rove_qp *qp = to_rove_qp(ib);
	int err;

	if (qp->srq || READ_ONCE(qp->attr.qp_state) == IB_QPS_RESET) {
		*bad_wr = wr;
		return rove_refuse(ib->device, -EINVAL,
				   "post_recv: in RESET, or on an SRQ");
	}

	err = rove_post_receives(ib->device, qp->engines[ROVE_RESPONDER].queue,
				 qp->transport.responder.max_sge, wr, bad_wr);
	/* Pairs with rove_ring_set_flags(), in the flush. */
	smp_mb();
	if (rove_has_failed(&qp->transport))
		rove_host_wake(&qp->transport, ROVE_RESPONDER);
	return err;
}
