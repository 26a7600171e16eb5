/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What ibv_post_send() and the ibv_wr_*() builders have in common. */
#ifndef ROVE_SEND_H
#define ROVE_SEND_H

#include "ah.h"
#include "cq.h"
#include "payload.h"
#include "qp.h"

#define ROVE_WINDOW_OPCODES (BIT(IBV_WR_BIND_MW) | BIT(IBV_WR_LOCAL_INV))

#define ROVE_INLINE_OPCODES                                   \
	(BIT(IBV_WR_SEND) | BIT(IBV_WR_SEND_WITH_IMM) |       \
	 BIT(IBV_WR_SEND_WITH_INV) | BIT(IBV_WR_RDMA_WRITE) | \
	 BIT(IBV_WR_RDMA_WRITE_WITH_IMM))

#define ROVE_ATOMIC_OPCODES \
	(BIT(IBV_WR_ATOMIC_CMP_AND_SWP) | BIT(IBV_WR_ATOMIC_FETCH_AND_ADD))

#define ROVE_PLAIN_FLAGS \
	(IBV_SEND_FENCE | IBV_SEND_SIGNALED | IBV_SEND_SOLICITED)
#define ROVE_KNOWN_FLAGS (ROVE_PLAIN_FLAGS | IBV_SEND_INLINE)

#define ROVE_BAD_ALIGNMENT "post_send: remote_addr is not aligned"
#define ROVE_BAD_COUNT "post_send: num_sge exceeds max_send_sge"
#define ROVE_BAD_FLAGS "post_send: send_flags"
#define ROVE_BAD_INLINE "post_send: max_inline_data, or an opcode without it"
#define ROVE_BAD_LENGTH "post_send: the length"
#define ROVE_FULL_QUEUE "post_send: a full queue"
#define ROVE_NO_ADDRESS "post_send: a datagram's address"

static inline bool rove_may_post(const struct rove_send_queue *sq,
				 uint32_t opcode)
{
	return opcode < 32 && READ_ONCE(sq->opcodes) & BIT(opcode);
}

/* The errno for an opcode that rove_may_post() turned down. */
int rove_refuse_opcode(struct rove_qp *qp, uint32_t opcode) __cold;

static inline void rove_clear_progress(struct rove_send_wqe *wqe)
{
	wqe->progress = 0;
	wqe->holds_read_credit = 0;
}

static inline void rove_set_destination(struct rove_send_wqe *wqe,
					struct ibv_ah *ibv, uint32_t qp_num,
					uint32_t qkey)
{
	const struct rove_ah *ah = to_rove_ah(ibv);

	wqe->datagram.qp_num = qp_num;
	wqe->datagram.qkey = qkey;
	wqe->datagram.ah_index = ah->index;
	if (unlikely(!ah->index))
		wqe->datagram.vector = ah->vector;
}

/* Adds to the `*length` bytes of inline data, unless they would not fit. */
static inline bool rove_append_inline(const struct rove_send_queue *sq,
				      struct rove_send_wqe *wqe,
				      uint32_t *length, const void *data,
				      size_t size)
{
	if (unlikely(size > sq->max_inline - *length))
		return false;
	if (size)
		memcpy((char *)wqe->data + *length, data, size);
	*length += (uint32_t)size;
	return true;
}

/* Returns an errno. */
int rove_set_bind(struct rove_send_wqe *wqe, const struct ibv_mw *mw,
		  uint32_t rkey, const struct ibv_mw_bind_info *info);

/* A CQ remembers one QP. Another that shares it cannot be patient meanwhile. */
static inline int rove_ring_patiently(struct rove_qp *qp)
{
	const struct ibv_qp *ibv = &qp->glue.ibv;
	uint32_t *patient = &qp->sq.polled_cq->patient_qp;
	uint32_t seen = READ_ONCE(*patient);
	int result;

	if (unlikely(seen && seen != ibv->qp_num))
		return rove_ring(qp);
	result = rove_ring_number(ibv->context,
				  ibv->qp_num | ROVE_RING_PATIENTLY);
	if (result <= 0)
		return result ? errno : 0;

	/* Anew, since a poll may have rung and forgotten us meanwhile. */
	seen = 0;
	if (__atomic_compare_exchange_n(patient, &seen, ibv->qp_num, false,
					__ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) ||
	    seen == ibv->qp_num)
		return 0;
	return rove_ring(qp);
}

/* Hands over the requests before `index`, and unlocks the send queue. */
static inline int rove_submit(struct rove_qp *qp, uint32_t index)
{
	int err;

	if (unlikely(!rove_is_sound(qp)))
		return rove_submit_in_doubt(qp, index);

	rove_ring_produce(&qp->sq.ring, index);
	rove_unlock(&qp->sq.lock);
	err = qp->sq.polled_cq ? rove_ring_patiently(qp) : rove_ring(qp);
	if (unlikely(err || !rove_is_sound(qp)))
		return rove_finish_doubtful_post(qp, err);
	return 0;
}

#endif
