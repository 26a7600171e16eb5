// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Gives the transport its receives, its backlog and its ways to report. */
#include "../bytes/bytes.h"
#include "xrc.h"

#define BACKLOG_OF_A_USER SZ_64M

#define SAME(name) ((int)ROVE_##name == (int)IB_WC_##name)

static_assert(SAME(LOC_LEN_ERR) && SAME(LOC_QP_OP_ERR) && SAME(LOC_PROT_ERR) &&
	      SAME(WR_FLUSH_ERR) && SAME(MW_BIND_ERR) && SAME(BAD_RESP_ERR) &&
	      SAME(LOC_ACCESS_ERR) && SAME(REM_INV_REQ_ERR) &&
	      SAME(REM_ACCESS_ERR) && SAME(REM_OP_ERR) && SAME(RETRY_EXC_ERR) &&
	      SAME(RNR_RETRY_EXC_ERR));
static_assert(ROVE_WC_RECV == IB_WC_RECV &&
	      ROVE_WC_RECV_WRITE_WITH_IMM == IB_WC_RECV_RDMA_WITH_IMM &&
	      ROVE_WC_WITH_GRH == IB_WC_GRH &&
	      ROVE_WC_WITH_IMMEDIATE == IB_WC_WITH_IMM &&
	      ROVE_WC_WITH_INVALIDATE == IB_WC_WITH_INVALIDATE);

u32 rove_host_crc32(u32 crc, const u8 *bytes, u32 size)
{
	return rove_crc32(crc, bytes, size);
}

void *rove_host_allocate(struct rove_transport *transport, u32 size,
			 bool is_vital)
{
	atomic_long_t *total = &rove_host_of(transport)->user->backlog_size;
	const long cost = kmalloc_size_roundup(size);
	void *memory = NULL;

	if (atomic_long_add_return(cost, total) <= BACKLOG_OF_A_USER ||
	    is_vital)
		memory = kmalloc(size, GFP_ATOMIC | __GFP_NOWARN);
	if (!memory)
		atomic_long_sub(cost, total);
	return memory;
}

void rove_host_free(struct rove_transport *transport, void *memory, u32 size)
{
	kfree(memory);
	atomic_long_sub(kmalloc_size_roundup(size),
			&rove_host_of(transport)->user->backlog_size);
}

bool rove_host_take_shared(struct rove_transport *transport,
			   struct rove_receive *receive)
{
	struct rove_qp *qp = rove_host_of(transport);

	return qp->srq ? rove_take_from_srq(qp->srq, receive) :
			 rove_xrc_take(qp, receive);
}

bool rove_host_complete(struct rove_transport *transport, enum rove_side side,
			const struct rove_completion *completion)
{
	struct rove_qp *qp = rove_host_of(transport);

	lockdep_assert_held(&qp->engines[side].lock);
	if (unlikely(!qp->engines[side].cq))
		return rove_xrc_complete(qp, completion);
	return rove_add_completion(qp->engines[side].cq, qp->ib, completion);
}

u32 rove_host_unpolled(struct rove_transport *transport)
{
	struct rove_cq *cq =
		rove_host_of(transport)->engines[ROVE_REQUESTER].cq;
	u32 count;

	spin_lock(&cq->lock);
	count = rove_ring_untaken(&cq->ring);
	spin_unlock(&cq->lock);
	return count;
}

void rove_host_event(struct rove_transport *transport, enum rove_event what)
{
	static const enum ib_event_type types[] = {
		[ROVE_EVENT_ESTABLISHED] = IB_EVENT_COMM_EST,
		[ROVE_EVENT_DRAINED] = IB_EVENT_SQ_DRAINED,
		[ROVE_EVENT_LAST_RECEIVE] = IB_EVENT_QP_LAST_WQE_REACHED,
		[ROVE_EVENT_INVALID_REQUEST] = IB_EVENT_QP_REQ_ERR,
		[ROVE_EVENT_ACCESS_VIOLATION] = IB_EVENT_QP_ACCESS_ERR,
		[ROVE_EVENT_FATAL] = IB_EVENT_QP_FATAL,
	};
	struct ib_qp *qp = rove_host_of(transport)->ib;
	struct ib_event event = { .device = qp->device,
				  .element.qp = qp,
				  .event = types[what] };

	/* It has no receive queue because it receives nothing. */
	if (what == ROVE_EVENT_LAST_RECEIVE && qp->qp_type == IB_QPT_XRC_INI)
		return;
	if (qp->event_handler)
		qp->event_handler(&event, qp->qp_context);
}

void rove_qp_drop(struct rove_qp *qp, enum rove_counter cause,
		  const struct in6_addr *peer)
{
	WRITE_ONCE(qp->history.last_drop, cause);
	rove_drop(&qp->device->port, cause, qp->entry.number, peer);
}

void rove_host_count(struct rove_transport *transport,
		     enum rove_counter counter)
{
	const u64 retries = BIT(ROVE_ACK_TIMEOUTS) | BIT(ROVE_LOSSES_REPORTED) |
			    BIT(ROVE_RNR_NAKS_RECEIVED);
	struct rove_qp *qp = rove_host_of(transport);

	if (unlikely(counter >= ROVE_FIRST_DROP)) {
		rove_qp_drop(qp, counter, &qp->path.destination);
		return;
	}
	if (unlikely(BIT(counter) & retries))
		qp->history.retries++;
	rove_count(&qp->device->port, counter);
}

void rove_host_blame(struct rove_transport *transport, const char *check)
{
	struct rove_qp *qp = rove_host_of(transport);

	WRITE_ONCE(qp->history.last_error, check);
	rove_trace_error(&qp->device->ib, qp->entry.number, check);
}
