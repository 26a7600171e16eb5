// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Gives the transport the memory that its buffers name, or raises faults. */
#include "../memory/barrier.h"
#include "qp.h"

/* After a miss that could raise no fault. */
#define RETRY_NS NSEC_PER_MSEC

static const struct {
	u16 rights;
	u8 side;
	/* Whether the request will use all of its list. */
	bool is_exact;
} uses[] = {
	[ROVE_USE_SEND] = { 0, ROVE_REQUESTER, true },
	[ROVE_USE_READ] = { IB_ACCESS_LOCAL_WRITE, ROVE_REQUESTER, true },
	[ROVE_USE_ATOMIC] = { IB_ACCESS_LOCAL_WRITE, ROVE_REQUESTER, false },
	[ROVE_USE_RECEIVE] = { IB_ACCESS_LOCAL_WRITE, ROVE_RESPONDER, false },
	[ROVE_USE_REMOTE_READ] = { IB_ACCESS_REMOTE_READ, ROVE_RESPONDER,
				   true },
	[ROVE_USE_REMOTE_WRITE] = { IB_ACCESS_REMOTE_WRITE, ROVE_RESPONDER,
				    true },
	[ROVE_USE_REMOTE_ATOMIC] = { IB_ACCESS_REMOTE_ATOMIC, ROVE_RESPONDER,
				     true },
	[ROVE_USE_REMOTE_FLUSH] = { ROVE_ACCESS_FLUSH_GLOBAL, ROVE_RESPONDER,
				    true },
};

static const struct rove_client *client_of(const struct rove_buffer *buffer)
{
	const struct rove_qp *qp = rove_host_of(buffer->owner);

	return buffer->use == ROVE_USE_RECEIVE && qp->srq ? &qp->srq->client :
							    &qp->client;
}

static __always_inline u8 *find_bytes(const struct rove_buffer *buffer,
				      u32 length)
{
	if (buffer->use == ROVE_USE_BYTES)
		return (u8 *)buffer->bytes;
	if (!buffer->count || length - 1 >= PAGE_SIZE)
		return NULL;
	return rove_find_bytes(client_of(buffer), uses[buffer->use].rights,
			       buffer->list, buffer->offset, length);
}

static void open_cursor(struct rove_cursor *cursor,
			const struct rove_buffer *buffer, u32 length)
{
	if (buffer->use == ROVE_USE_BYTES)
		rove_cursor_on_bytes(cursor, buffer->bytes, length);
	else
		*cursor =
			(struct rove_cursor){ .qp = client_of(buffer),
					      .access =
						      uses[buffer->use].rights,
					      .list = buffer->list,
					      .count = buffer->count,
					      .skip = buffer->offset };
}

/*
 * Later, the program may have mended the hole. But a request that has been
 * told to come again is still the same request.
 */
static bool knows_of_failure(const struct rove_qp *qp, enum rove_side side)
{
	return qp->engines[side].resuming ||
	       (side == ROVE_RESPONDER && qp->transport.responder.pause);
}

/* For a cursor that has stopped. If it has only missed, this raises faults. */
static bool is_denied(struct rove_cursor *cursor,
		      const struct rove_buffer *buffer, u32 length)
{
	const enum rove_side side = uses[buffer->use].side;
	struct rove_qp *qp = rove_host_of(buffer->owner);
	struct rove_waiter *waiter = &qp->engines[side].waiter;

	lockdep_assert_held(&qp->engines[side].lock);
	if (cursor->err != -EAGAIN) {
		rove_host_blame(buffer->owner, cursor->check);
		return true;
	}
	if (knows_of_failure(qp, side) &&
	    rove_take_failure(waiter, &cursor->miss)) {
		rove_host_blame(buffer->owner, "a page cannot be faulted in");
		return true;
	}

	open_cursor(cursor, buffer, length);
	if (!rove_raise_faults(waiter, cursor,
			       uses[buffer->use].is_exact ? ROVE_LOOKAHEAD :
							    length))
		rove_host_wake_at(buffer->owner, side,
				  rove_host_now() + RETRY_NS);
	return false;
}

static enum rove_result of_source(struct rove_cursor *cursor,
				  const struct rove_buffer *source, u32 length)
{
	if (likely(!cursor->err))
		return ROVE_DONE;
	return is_denied(cursor, source, length) ? ROVE_SOURCE_DENIED :
						   ROVE_SOURCE_MISSED;
}

static enum rove_result of_target(struct rove_cursor *cursor,
				  const struct rove_buffer *target, u32 length)
{
	if (likely(!cursor->err))
		return ROVE_DONE;
	return is_denied(cursor, target, length) ? ROVE_TARGET_DENIED :
						   ROVE_TARGET_MISSED;
}

bool rove_host_allows(const struct rove_buffer *buffer, u32 length)
{
	struct rove_cursor cursor;

	open_cursor(&cursor, buffer, length);
	rove_check_rights(&cursor, length);
	if (cursor.err)
		rove_host_blame(buffer->owner, cursor.check);
	return !cursor.err;
}

bool rove_host_allows_key(const struct rove_buffer *buffer)
{
	struct rove_cursor cursor;

	open_cursor(&cursor, buffer, 0);
	rove_check_key(&cursor);
	if (cursor.err)
		rove_host_blame(buffer->owner, cursor.check);
	return !cursor.err;
}

static noinline enum rove_result
check_by_cursor(const struct rove_buffer *buffer, u32 length)
{
	struct rove_cursor cursor;

	open_cursor(&cursor, buffer, length);
	rove_check_memory(&cursor, length);
	return of_source(&cursor, buffer, length);
}

enum rove_result rove_host_check(const struct rove_buffer *buffer, u32 length)
{
	bool is_there;

	rove_begin_access();
	is_there = find_bytes(buffer, length);
	rove_end_access();
	return is_there ? ROVE_DONE : check_by_cursor(buffer, length);
}

static noinline enum rove_result
copy_by_cursors(const struct rove_buffer *target,
		const struct rove_buffer *source, u32 length)
{
	struct rove_cursor to, from;

	open_cursor(&to, target, length);
	open_cursor(&from, source, length);
	rove_copy_memory(&to, &from, length);
	return from.err ? of_source(&from, source, length) :
			  of_target(&to, target, length);
}

static __always_inline bool copy_bytes(const struct rove_buffer *target,
				       const struct rove_buffer *source,
				       u32 length)
{
	u8 *to, *from;

	rove_begin_access();
	from = find_bytes(source, length);
	to = from ? find_bytes(target, length) : NULL;
	if (to)
		rove_copy_tail_last(to, from, length);
	rove_end_access();
	return to;
}

bool rove_host_copy_at_once(const struct rove_buffer *target,
			    const struct rove_buffer *source, u32 length)
{
	return copy_bytes(target, source, length);
}

enum rove_result rove_host_copy(const struct rove_buffer *target,
				const struct rove_buffer *source, u32 length)
{
	return copy_bytes(target, source, length) ?
		       ROVE_DONE :
		       copy_by_cursors(target, source, length);
}

static noinline enum rove_result
read_by_cursor(u8 *to, const struct rove_packet *packet, u32 *crc)
{
	struct rove_cursor from;

	open_cursor(&from, &packet->payload, packet->length);
	*crc = rove_read_memory(to, &from, packet->length, *crc);
	return of_source(&from, &packet->payload, packet->length);
}

enum rove_result rove_read_payload(u8 *to, const struct rove_packet *packet,
				   u32 *crc)
{
	const u8 *from;

	rove_begin_access();
	from = find_bytes(&packet->payload, packet->length);
	if (from)
		*crc = rove_copy_crc32(*crc, to, from, packet->length);
	rove_end_access();
	return from ? ROVE_DONE : read_by_cursor(to, packet, crc);
}

enum rove_result rove_host_atomic(const struct rove_buffer *target,
				  const struct rove_packet *request,
				  u64 *original)
{
	const bool swaps = request->traits & ROVE_COMPARE_SWAP;
	struct rove_cursor cursor;

	open_cursor(&cursor, target, ROVE_ATOMIC_SIZE);
	if (request->traits & ROVE_ATOMIC_WRITE)
		rove_write_word(&cursor, cpu_to_be64(request->operand));
	else
		*original = rove_update_word(&cursor, request->operand,
					     swaps ? &request->compare : NULL);
	return of_target(&cursor, target, ROVE_ATOMIC_SIZE);
}
