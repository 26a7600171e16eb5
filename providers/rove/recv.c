// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* ibv_post_recv() and ibv_post_srq_recv(). */
#include "recv.h"

#include "payload.h"
#include "qp.h"
#include "srq.h"

static inline int post_one(struct rove_recv_queue *queue, uint32_t *index,
			   const struct ibv_recv_wr *wr)
{
	const uint32_t num_sge = (uint32_t)wr->num_sge;
	struct rove_recv_wqe *wqe;
	uint32_t next;

	if (unlikely(num_sge >= READ_ONCE(queue->sge_limit)))
		return EINVAL;

	wqe = rove_ring_slot(&queue->ring, *index);
	next = rove_ring_next(&queue->ring, *index);
	if (unlikely(rove_ring_would_overrun(&queue->ring, next)))
		return ENOMEM;

	wqe->wr_id = wr->wr_id;
	if (unlikely(!rove_set_sges(&wqe->payload, wqe->data, wr->sg_list,
				    num_sge)))
		return EINVAL;

	*index = next;
	return 0;
}

static inline int post_and_unlock(struct rove_recv_queue *queue,
				  struct ibv_recv_wr *wr,
				  struct ibv_recv_wr **bad_wr)
{
	uint32_t index = queue->ring.index;
	int err = 0;

	for (; wr; wr = wr->next) {
		err = post_one(queue, &index, wr);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}
	/* A QP on an SRQ has no ring, and never gets this far with a request. */
	if (likely(!err) || index != queue->ring.index) {
		queue->ring.index = index;
		/* A full barrier, for rove_ring_says_failed(). */
		__atomic_store_n(&queue->ring.shared->producer, index,
				 __ATOMIC_SEQ_CST);
	}
	rove_unlock(&queue->lock);
	return err;
}

/* Apart, so that the usual path makes no call and saves no registers. */
static int __cold explain(const struct rove_recv_queue *queue,
			  const struct ibv_recv_wr *wr, int err)
{
	const uint32_t limit = READ_ONCE(queue->sge_limit);

	if (err == ENOMEM)
		return rove_refuse(err, "post_recv: a full queue");
	if (!limit)
		return rove_refuse(err,
				   "post_recv: in RESET, on an SRQ, or on XRC");
	return rove_refuse(err, (uint32_t)wr->num_sge >= limit ?
					"post_recv: num_sge" :
					"post_recv: over 2 GiB");
}

static int __cold finish_unusual(struct rove_qp *qp,
				 struct ibv_recv_wr **bad_wr, int err)
{
	if (err)
		explain(&qp->rq, *bad_wr, err);
	if (!rove_is_sound(qp) || rove_ring_says_failed(qp))
		return rove_finish_doubtful_post(qp, err);
	return err;
}

int rove_post_recv(struct ibv_qp *ibv, struct ibv_recv_wr *wr,
		   struct ibv_recv_wr **bad_wr)
{
	struct rove_qp *qp = to_rove_qp(ibv);
	int err;

	if (unlikely(!wr))
		return 0;

	rove_lock(&qp->rq.lock);
	err = post_and_unlock(&qp->rq, wr, bad_wr);
	if (unlikely(err || !rove_is_sound(qp) || rove_ring_says_failed(qp)))
		return finish_unusual(qp, bad_wr, err);
	return 0;
}

int rove_post_srq_recv(struct ibv_srq *ibv, struct ibv_recv_wr *wr,
		       struct ibv_recv_wr **bad_wr)
{
	struct rove_recv_queue *queue = &to_rove_srq(ibv)->queue;
	int err;

	rove_lock(&queue->lock);
	err = post_and_unlock(queue, wr, bad_wr);
	return unlikely(err) ? explain(queue, *bad_wr, err) : 0;
}
