// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "srq.h"

#include <stdlib.h>

#include "domain.h"

static int most_requests(struct ibv_context *context)
{
	return to_rove_context(context)->attr.orig_attr.max_srq_wr;
}

static struct ibv_srq *create(struct ibv_srq_init_attr_ex granted,
			      struct ibv_srq_attr *attr)
{
	struct ibv_context *context = granted.pd->context;
	struct rove_srq *srq = calloc(1, sizeof(*srq));
	struct rove_create_srq_answer answer;
	int err;

	if (!srq)
		return NULL;
	err = glue_create_srq(&granted, &srq->ibv, &srq->number,
			      GLUE_DATA(answer));
	if (err)
		return rove_fail(srq, err);
	err = rove_ring_map(&srq->queue.ring, context, &answer.ring,
			    rove_recv_wqe_size(granted.attr.max_sge));
	if (err) {
		glue_destroy_srq(&srq->ibv);
		return rove_fail(srq, err);
	}

	rove_hold_domain(granted.pd);
	srq->queue.lock.is_needless = rove_has_one_thread(granted.pd);
	srq->queue.sge_limit = granted.attr.max_sge + 1;
	attr->max_sge = granted.attr.max_sge;
	attr->max_wr =
		rove_ring_capacity(&srq->queue.ring, most_requests(context));
	return &srq->ibv;
}

struct ibv_srq *rove_create_srq(struct ibv_pd *pd,
				struct ibv_srq_init_attr *init)
{
	return create((struct ibv_srq_init_attr_ex){ .srq_context =
							     init->srq_context,
						     .attr = init->attr,
						     .pd = pd },
		      &init->attr);
}

struct ibv_srq *rove_create_srq_ex(struct ibv_context *context,
				   struct ibv_srq_init_attr_ex *init)
{
	const uint32_t for_xrc = IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ;
	const uint32_t given = init->comp_mask;
	struct ibv_srq_init_attr_ex wanted = { .srq_context = init->srq_context,
					       .attr = init->attr };

	if (given & IBV_SRQ_INIT_ATTR_TYPE)
		wanted.srq_type = init->srq_type;
	if (given & ~(IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
		      for_xrc) ||
	    wanted.srq_type > IBV_SRQT_XRC)
		return rove_refuse_object(EOPNOTSUPP,
					  "create_srq: comp_mask or srq_type");
	if (!(given & IBV_SRQ_INIT_ATTR_PD) || !init->pd)
		return rove_refuse_object(EINVAL, "create_srq: no PD");
	wanted.pd = init->pd;
	if (wanted.srq_type == IBV_SRQT_XRC) {
		if ((given & for_xrc) != for_xrc || !init->xrcd || !init->cq)
			return rove_refuse_object(
				EINVAL, "create_srq: no XRC domain or CQ");
		wanted.xrcd = init->xrcd;
		wanted.cq = init->cq;
	}
	return create(wanted, &init->attr);
}

int rove_get_srq_num(struct ibv_srq *srq, uint32_t *number)
{
	if (!to_rove_srq(srq)->number)
		return rove_refuse(EOPNOTSUPP, "get_srq_num: not for XRC");
	*number = to_rove_srq(srq)->number;
	return 0;
}

static int modify(struct ibv_srq *srq, const struct ibv_srq_attr *attr,
		  int mask, struct rove_ring_location *location)
{
	struct rove_modify_srq_request request = { (uintptr_t)location };

	return glue_modify_srq(srq, attr, mask, GLUE_DATA(request));
}

static int resize_locked(struct rove_srq *srq, struct ibv_srq_attr *attr,
			 int mask)
{
	struct ibv_context *context = srq->ibv.context;
	const int most = most_requests(context);
	struct rove_ring *ring = &srq->queue.ring, old = *ring;
	struct rove_ring_location location = { 0 };
	int err;

	/* An older rxe would free the ring as it refused to drop requests. */
	if (attr->max_wr < rove_ring_count(ring) ||
	    attr->max_wr > (uint32_t)most)
		return rove_refuse(EINVAL, "modify_srq: max_wr");

	err = rove_ring_check_room(ring, attr->max_wr);
	if (!err)
		err = modify(&srq->ibv, attr, mask, &location);
	if (err)
		return err;

	err = rove_ring_map(ring, context, &location, old.slot_size);
	if (err) {
		/* The kernel would never see a request in the old ring. */
		srq->queue.sge_limit = 0;
		return err;
	}

	rove_ring_unmap(&old);
	ring->index = ring->shared->producer;
	attr->max_wr = rove_ring_capacity(ring, most);
	return 0;
}

int rove_modify_srq(struct ibv_srq *ibv, struct ibv_srq_attr *attr, int mask)
{
	struct rove_srq *srq = to_rove_srq(ibv);
	int err;

	if (mask & ~(IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT))
		return rove_refuse(EINVAL, "modify_srq: the mask");
	if (!(mask & IBV_SRQ_MAX_WR))
		return modify(ibv, attr, mask, NULL);

	rove_lock(&srq->queue.lock);
	err = resize_locked(srq, attr, mask);
	rove_unlock(&srq->queue.lock);
	return err;
}

int rove_destroy_srq(struct ibv_srq *ibv)
{
	struct rove_srq *srq = to_rove_srq(ibv);
	int err = glue_destroy_srq(ibv);

	if (err)
		return err;

	rove_ring_unmap(&srq->queue.ring);
	rove_release_domain(ibv->pd);
	free(srq);
	return 0;
}
