// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "qp.h"

#include <stdlib.h>

#include "cq.h"
#include "domain.h"
#include "send.h"
#include "xrc.h"

#define UD_OPCODES (BIT(IBV_WR_SEND) | BIT(IBV_WR_SEND_WITH_IMM))

#define UC_OPCODES                             \
	(UD_OPCODES | BIT(IBV_WR_RDMA_WRITE) | \
	 BIT(IBV_WR_RDMA_WRITE_WITH_IMM) | ROVE_WINDOW_OPCODES)

#define RC_OPCODES                                                  \
	(UC_OPCODES | BIT(IBV_WR_RDMA_READ) | ROVE_ATOMIC_OPCODES | \
	 BIT(IBV_WR_SEND_WITH_INV) | BIT(ROVE_WR_FLUSH) |           \
	 BIT(ROVE_WR_ATOMIC_WRITE))

/* The kernel would take any other opcode too, and then fail the QP. */
static uint32_t supported_opcodes(struct rove_context *context,
				  enum ibv_qp_type type)
{
	const uint64_t caps = context->attr.device_cap_flags_ex;
	uint32_t absent = 0;

	if (!rove_has_feature(context, ROVE_WINDOWS))
		absent |= ROVE_WINDOW_OPCODES;
	if (type == IBV_QPT_UC && rove_is_on_rxe(&context->glue.ibv))
		absent |= BIT(IBV_WR_LOCAL_INV);
	if (!(caps & ROVE_DEVICE_FLUSH_GLOBAL))
		absent |= BIT(ROVE_WR_FLUSH);
	if (!(caps & ROVE_DEVICE_ATOMIC_WRITE))
		absent |= BIT(ROVE_WR_ATOMIC_WRITE);

	switch (type) {
	case IBV_QPT_XRC_SEND:
		return caps & IBV_DEVICE_XRC ? RC_OPCODES & ~absent : 0;
	case IBV_QPT_RC:
		return RC_OPCODES & ~absent;
	case IBV_QPT_UC:
		return UC_OPCODES & ~absent;
	case IBV_QPT_UD:
		return UD_OPCODES;
	default:
		return 0;
	}
}

static int map_rings(struct rove_qp *qp, const struct ibv_qp_cap *cap,
		     const struct rove_create_qp_answer *answer)
{
	struct ibv_context *context = qp->glue.ibv.context;
	size_t data_size = cap->max_send_sge * sizeof(struct ibv_sge);
	int err;

	if (data_size < cap->max_inline_data)
		data_size = cap->max_inline_data;

	err = rove_ring_map(&qp->sq.ring, context, &answer->send,
			    sizeof(struct rove_send_wqe) + data_size);
	if (err || qp->glue.ibv.srq || !qp->glue.ibv.recv_cq)
		return err;
	return rove_ring_map(&qp->rq.ring, context, &answer->recv,
			     rove_recv_wqe_size(cap->max_recv_sge));
}

static void unmap_rings(struct rove_qp *qp)
{
	rove_ring_unmap(&qp->sq.ring);
	rove_ring_unmap(&qp->rq.ring);
}

struct ibv_qp *rove_adopt_qp(struct rove_qp *qp)
{
	static const uint32_t no_flags;
	const struct rove_shared_ring *ring = qp->rq.ring.shared ?:
						      qp->sq.ring.shared;

	qp->ring_flags = ring ? &ring->flags : &no_flags;
	pthread_mutex_init(&qp->state_mutex, NULL);
	rove_track_qp(qp);
	return &qp->glue.ibv;
}

static void set_up_queues(struct rove_qp *qp, const struct ibv_qp_cap *cap)
{
	struct ibv_qp *ibv = &qp->glue.ibv;

	qp->max_recv_sge = cap->max_recv_sge;
	qp->sq.max_sge = cap->max_send_sge;
	qp->sq.max_inline = cap->max_inline_data;
	if (rove_has_doorbell(ibv->context) && !ibv->send_cq->channel)
		qp->sq.polled_cq = to_rove_cq(ibv->send_cq);
	glue_init_doorbell(&qp->sq.doorbell, ibv);

	/* On rxe, any thread that learns of a failure needs the second. */
	qp->sq.lock.is_needless = rove_has_one_thread(ibv->pd);
	qp->rq.lock.is_needless = qp->sq.lock.is_needless &&
				  !rove_is_on_rxe(ibv->context);
}

struct ibv_qp *rove_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct rove_context *context = to_rove_context(pd->context);
	const uint32_t opcodes = supported_opcodes(context, attr->qp_type);
	const bool receives = attr->qp_type != IBV_QPT_XRC_SEND;
	const int most = context->attr.orig_attr.max_qp_wr;
	struct ibv_qp_init_attr_ex granted = {
		.qp_type = attr->qp_type,
		.sq_sig_all = attr->sq_sig_all,
		.cap = attr->cap,
		.qp_context = attr->qp_context,
		.pd = pd,
		.send_cq = attr->send_cq,
		.recv_cq = receives ? attr->recv_cq : NULL,
		.srq = receives ? attr->srq : NULL,
	};
	struct rove_create_qp_answer answer;
	struct rove_qp *qp;
	int err;

	if (!opcodes)
		return rove_refuse_object(EOPNOTSUPP, "create_qp: qp_type");
	if (!attr->send_cq || (receives && !attr->recv_cq))
		return rove_refuse_object(EINVAL, "create_qp: no CQ");
	qp = calloc(1, sizeof(*qp));
	if (!qp)
		return NULL;

	/* Without one, newer kernels fail even a send that is inline. */
	if (!granted.cap.max_send_sge)
		granted.cap.max_send_sge = 1;
	err = glue_create_qp(pd->context, &granted, &qp->glue.ibv,
			     GLUE_DATA(answer));
	if (err)
		return rove_fail(qp, err);
	err = map_rings(qp, &granted.cap, &answer);
	if (err) {
		glue_destroy_qp(&qp->glue.ibv);
		unmap_rings(qp);
		return rove_fail(qp, err);
	}
	rove_hold_domain(pd);
	qp->supported_opcodes = opcodes;
	set_up_queues(qp, &granted.cap);

	/* Older kernels repeat the request rather than what the rings hold. */
	attr->cap = granted.cap;
	attr->cap.max_send_wr = rove_ring_capacity(&qp->sq.ring, most);
	attr->cap.max_recv_wr = rove_ring_capacity(&qp->rq.ring, most);
	return rove_adopt_qp(qp);
}

static int check_send_ops(struct ibv_context *context, enum ibv_qp_type type,
			  uint64_t ops)
{
	/* Up to TSO, the flag of an operation is the bit of its opcode. */
	const uint64_t plain = BIT(IBV_WR_TSO + 1) - 1;
	uint32_t opcodes = (uint32_t)(ops & plain);

	if (ops &
	    ~(plain | GLUE_QP_EX_WITH_FLUSH | GLUE_QP_EX_WITH_ATOMIC_WRITE))
		return EOPNOTSUPP;
	if (ops & GLUE_QP_EX_WITH_FLUSH)
		opcodes |= BIT(ROVE_WR_FLUSH);
	if (ops & GLUE_QP_EX_WITH_ATOMIC_WRITE)
		opcodes |= BIT(ROVE_WR_ATOMIC_WRITE);

	if (opcodes & ROVE_WINDOW_OPCODES &&
	    rove_require_feature(context, ROVE_WINDOWS))
		return EOPNOTSUPP;
	if (opcodes & ~supported_opcodes(to_rove_context(context), type))
		return EOPNOTSUPP;
	return 0;
}

struct ibv_qp *rove_create_qp_ex(struct ibv_context *context,
				 struct ibv_qp_init_attr_ex *attr)
{
	const uint32_t known = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_XRCD |
			       IBV_QP_INIT_ATTR_CREATE_FLAGS |
			       IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	const uint32_t given = attr->comp_mask;
	struct ibv_qp_init_attr plain = {
		.qp_type = attr->qp_type,
		.sq_sig_all = attr->sq_sig_all,
		.cap = attr->cap,
		.qp_context = attr->qp_context,
		.send_cq = attr->send_cq,
		.recv_cq = attr->recv_cq,
		.srq = attr->srq,
	};
	struct ibv_qp *qp;

	if (given & ~known ||
	    (given & IBV_QP_INIT_ATTR_CREATE_FLAGS && attr->create_flags))
		return rove_refuse_object(
			EOPNOTSUPP, "create_qp: comp_mask or create_flags");
	if (attr->qp_type == IBV_QPT_XRC_RECV)
		return rove_create_target(context, attr);
	if (!(given & IBV_QP_INIT_ATTR_PD) || !attr->pd)
		return rove_refuse_object(EINVAL, "create_qp: no PD");
	if (given & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS &&
	    check_send_ops(context, attr->qp_type, attr->send_ops_flags))
		return rove_refuse_object(EOPNOTSUPP,
					  "create_qp: send_ops_flags");

	qp = rove_create_qp(attr->pd, &plain);
	if (!qp)
		return NULL;

	attr->cap = plain.cap;
	if (given & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)
		rove_set_builders(to_rove_qp(qp));
	return qp;
}

int rove_destroy_qp(struct ibv_qp *ibv)
{
	struct rove_qp *qp = to_rove_qp(ibv);
	int err;

	/* First, because the kernel reuses the handle and the number at once. */
	rove_untrack_qp(qp);
	err = glue_destroy_qp(ibv);
	if (err) {
		rove_track_qp(qp);
		return err;
	}

	rove_purge_completions(ibv);
	unmap_rings(qp);
	if (ibv->qp_type != IBV_QPT_XRC_RECV)
		rove_release_domain(ibv->pd);
	free(qp);
	return 0;
}
