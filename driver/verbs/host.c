// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Gives the transport its memory, its receives and its ways to report. */
#include <linux/crc32.h>

#include "../memory/access.h"
#include "qp.h"

#define SAME(name) ((int)ROVE_##name == (int)IB_WC_##name)

static_assert(SAME(LOC_LEN_ERR) && SAME(LOC_QP_OP_ERR) && SAME(LOC_PROT_ERR) &&
	      SAME(WR_FLUSH_ERR) && SAME(BAD_RESP_ERR) &&
	      SAME(LOC_ACCESS_ERR) && SAME(REM_INV_REQ_ERR) &&
	      SAME(REM_ACCESS_ERR) && SAME(REM_OP_ERR) && SAME(RETRY_EXC_ERR) &&
	      SAME(RNR_RETRY_EXC_ERR));
static_assert(ROVE_WC_RECV == IB_WC_RECV &&
	      ROVE_WC_RECV_WRITE_WITH_IMM == IB_WC_RECV_RDMA_WITH_IMM &&
	      ROVE_WC_WITH_GRH == IB_WC_GRH &&
	      ROVE_WC_WITH_IMMEDIATE == IB_WC_WITH_IMM);

static void open_cursor(struct rove_cursor *cursor,
			const struct rove_buffer *buffer, u32 length)
{
	static const u8 rights[] = {
		[ROVE_USE_SEND] = 0,
		[ROVE_USE_FETCH] = IB_ACCESS_LOCAL_WRITE,
		[ROVE_USE_RECEIVE] = IB_ACCESS_LOCAL_WRITE,
		[ROVE_USE_REMOTE_READ] = IB_ACCESS_REMOTE_READ,
		[ROVE_USE_REMOTE_WRITE] = IB_ACCESS_REMOTE_WRITE,
		[ROVE_USE_REMOTE_ATOMIC] = IB_ACCESS_REMOTE_ATOMIC,
	};
	const struct rove_qp *qp;

	if (buffer->use == ROVE_USE_BYTES) {
		rove_cursor_on_bytes(cursor, buffer->bytes, length);
		return;
	}

	qp = rove_host_of(buffer->owner);
	*cursor = (struct rove_cursor){ .keys = &qp->device->keys,
					.pd = qp->pd,
					.access = rights[buffer->use],
					.list = buffer->list,
					.count = buffer->count,
					.skip = buffer->offset };
	if (buffer->use == ROVE_USE_RECEIVE && qp->srq)
		cursor->pd = qp->srq->ib.pd;
}

enum rove_result rove_host_check(const struct rove_buffer *buffer, u32 length)
{
	struct rove_cursor cursor;

	open_cursor(&cursor, buffer, length);
	rove_check_memory(&cursor, length);
	return cursor.err ? ROVE_SOURCE_DENIED : ROVE_DONE;
}

enum rove_result rove_host_copy(const struct rove_buffer *target,
				const struct rove_buffer *source, u32 length)
{
	struct rove_cursor to, from;

	open_cursor(&to, target, length);
	open_cursor(&from, source, length);
	rove_copy_memory(&to, &from, length);
	if (from.err)
		return ROVE_SOURCE_DENIED;
	return to.err ? ROVE_TARGET_DENIED : ROVE_DONE;
}

enum rove_result rove_host_atomic(const struct rove_buffer *target,
				  const struct rove_packet *request,
				  u64 *original)
{
	const bool swaps = request->traits & ROVE_COMPARE_SWAP;
	struct rove_cursor cursor;

	open_cursor(&cursor, target, ROVE_ATOMIC_SIZE);
	*original = rove_update_word(&cursor, request->operand,
				     swaps ? &request->compare : NULL);
	return cursor.err ? ROVE_TARGET_DENIED : ROVE_DONE;
}

u32 rove_host_crc32(u32 crc, const u8 *bytes, u32 size)
{
	return crc32_le(crc, bytes, size);
}

bool rove_host_take_shared(struct rove_transport *transport,
			   struct rove_receive *receive)
{
	return rove_take_from_srq(rove_host_of(transport)->srq, receive);
}

bool rove_host_complete(struct rove_transport *transport, enum rove_side side,
			const struct rove_completion *completion)
{
	struct rove_qp *qp = rove_host_of(transport);

	lockdep_assert_held(&qp->engines[side].lock);
	return rove_add_completion(qp->engines[side].cq, qp->ib, completion);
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

	if (qp->event_handler)
		qp->event_handler(&event, qp->qp_context);
}

void rove_host_count(struct rove_transport *transport,
		     enum rove_counter counter)
{
	rove_count(&rove_host_of(transport)->device->port, counter);
}
