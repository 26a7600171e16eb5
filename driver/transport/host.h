/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * All that the transport asks of its host: the driver, or a native test. No
 * call may sleep. Each comes with the lock of the side that it concerns.
 */
#ifndef ROVE_HOST_H
#define ROVE_HOST_H

#include "wire.h"

/* The most bytes that are checked, or faulted in, before they are needed. */
#define ROVE_LOOKAHEAD (2U << 20)

/* For the name of a check, with its end. */
#define ROVE_CHECK_SIZE 56

enum rove_side {
	ROVE_REQUESTER,
	ROVE_RESPONDER,
};

/*
 * An access misses if it is allowed but the memory is not there yet. The host
 * then fetches it, and wakes the buffer's owner. With a responder, it also
 * wakes the `direct_sender`. If the memory cannot be had, the
 * next attempt is denied. A copy that ends otherwise than in ROVE_DONE may have
 * moved some of the bytes.
 */
enum rove_result {
	ROVE_DONE,
	ROVE_SOURCE_MISSED,
	ROVE_SOURCE_DENIED,
	ROVE_TARGET_MISSED,
	ROVE_TARGET_DENIED,
	/* The link takes nothing now. The host wakes that side later. */
	ROVE_BUSY,
	/* Only for a datagram. */
	ROVE_BAD_ADDRESS,
	ROVE_TOO_LONG,
};

enum rove_event {
	ROVE_EVENT_ESTABLISHED,
	ROVE_EVENT_DRAINED,
	ROVE_EVENT_LAST_RECEIVE,
	ROVE_EVENT_INVALID_REQUEST,
	ROVE_EVENT_ACCESS_VIOLATION,
	ROVE_EVENT_FATAL,
};

struct rove_completion {
	struct ib_uverbs_wc wc;
	/* Of a datagram that was received, else NULL. */
	const struct rove_origin *origin;
	bool solicited;
};

struct rove_receive;

/* Whether the keys allow it. The memory may still be absent. */
bool rove_host_allows(const struct rove_buffer *buffer, u32 length);
/* The same for the key of the first entry, whatever range that names. */
bool rove_host_allows_key(const struct rove_buffer *buffer);
/* Judges an access within the lookahead, and names the buffer the source. */
enum rove_result rove_host_check(const struct rove_buffer *buffer, u32 length);
/* The last bytes become visible last, since programs poll for them. */
enum rove_result rove_host_copy(const struct rove_buffer *target,
				const struct rove_buffer *source, u32 length);
/* The same if that is quickly done. Otherwise it does nothing, and says so. */
bool rove_host_copy_at_once(const struct rove_buffer *target,
			    const struct rove_buffer *source, u32 length);
/* Applies an atomic or an ATOMIC WRITE to the target, wholly or not at all. */
enum rove_result rove_host_atomic(const struct rove_buffer *target,
				  const struct rove_packet *request,
				  u64 *original);
u32 rove_host_crc32(u32 crc, const u8 *bytes, u32 size);

/* Both return false if they refuse. No access outlasts a change. */
bool rove_host_bind(struct rove_transport *qp,
		    const struct rove_bind_target *bind);
bool rove_host_invalidate(struct rove_transport *qp, enum rove_side side,
			  u32 key);

/* For a held packet. Returns NULL if it is not vital and finds no room. */
void *rove_host_allocate(struct rove_transport *qp, u32 size, bool is_vital);
void rove_host_free(struct rove_transport *qp, void *memory, u32 size);

/*
 * Sends the packet's slices in turn. One that is lost on the way counts as
 * done. If one is not done, the packet's span becomes that of those before it.
 */
enum rove_result rove_host_transmit(struct rove_transport *qp,
				    enum rove_side side,
				    struct rove_packet *packet);

/*
 * If the QP is connected to one that it may reach directly, returns that one
 * with its responder locked.
 */
struct rove_transport *rove_host_lock_peer(struct rove_transport *qp);
void rove_host_unlock_peer(struct rove_transport *peer);

/*
 * On XRC. From now on the responder's keys are those of that SRQ's PD. Returns
 * false, and leaves it no keys, if the QP's domain has no such SRQ.
 */
bool rove_host_use_keys_of(struct rove_transport *qp, u32 srq_number);
/* rove_take_receive() on the QP's shared queue, or the responder's of XRC. */
bool rove_host_take_shared(struct rove_transport *qp,
			   struct rove_receive *receive);
/* Returns false if the CQ has overflowed. */
bool rove_host_complete(struct rove_transport *qp, enum rove_side side,
			const struct rove_completion *completion);
/* The completions that wait in the requester's CQ. */
u32 rove_host_unpolled(struct rove_transport *qp);
void rove_host_event(struct rove_transport *qp, enum rove_event event);
void rove_host_count(struct rove_transport *qp, enum rove_counter counter);
/* Names the check that has failed. The host names those of keys itself. */
void rove_host_blame(struct rove_transport *qp, const char *check);

/* Of two times, where zero stands for none. */
static inline u64 rove_earlier(u64 time, u64 other)
{
	return time - 1 < other - 1 ? time : other;
}

/* In nanoseconds, and never zero. */
u64 rove_host_now(void);
/* To wake a side is to call its rove_wake_*(), soon. This takes either lock. */
void rove_host_wake(struct rove_transport *qp, enum rove_side side);
/* Wakes it at that time or earlier. Any wake may end all such wishes. */
void rove_host_wake_at(struct rove_transport *qp, enum rove_side side,
		       u64 time);
/* As that, for the requester, but it replaces the last alarm. Zero is none. */
void rove_host_set_alarm(struct rove_transport *qp, u64 time);

#endif
