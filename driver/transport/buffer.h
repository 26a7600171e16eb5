/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How the transport names memory, which only its host can touch. */
#ifndef ROVE_BUFFER_H
#define ROVE_BUFFER_H

#include "platform.h"

#include "kernel-abi/entries.h"

struct rove_transport;

/* Decides the rights that a key needs, and whom to wake after a miss. */
enum rove_use {
	ROVE_USE_BYTES,
	ROVE_USE_SEND,
	ROVE_USE_READ,
	ROVE_USE_ATOMIC,
	ROVE_USE_RECEIVE,
	ROVE_USE_REMOTE_READ,
	ROVE_USE_REMOTE_WRITE,
	ROVE_USE_REMOTE_ATOMIC,
	ROVE_USE_REMOTE_FLUSH,
};

/*
 * Plain bytes, or a scatter list of `owner` from `offset` on. The list may lie
 * in a ring and change at any time: the host copies each entry, then checks it.
 */
struct rove_buffer {
	union {
		const void *bytes;
		const struct ib_uverbs_sge *list;
	};
	struct rove_transport *owner;
	u32 offset;
	u8 count;
	u8 use;
};

static inline struct rove_buffer rove_bytes(const void *bytes)
{
	return (struct rove_buffer){ .bytes = bytes, .use = ROVE_USE_BYTES };
}

static inline struct rove_buffer rove_list(struct rove_transport *owner,
					   enum rove_use use,
					   const struct ib_uverbs_sge *list,
					   u32 count, u32 offset)
{
	return (struct rove_buffer){ .list = list,
				     .owner = owner,
				     .offset = offset,
				     .count = count,
				     .use = use };
}

#endif
