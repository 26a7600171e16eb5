/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A ring's memory, which a program maps or a kernel client reaches by verbs. */
#ifndef ROVE_QUEUE_H
#define ROVE_QUEUE_H

#include "../transport/ring.h"
#include "area.h"
#include "device.h"

struct rove_queue {
	/*
	 * The end of a kernel client, which may call from any context. The
	 * driver's end is a copy of the new ring, with an index of its own.
	 */
	struct rove_ring ring;
	spinlock_t client_lock;

	struct rove_area *area;
};

/* `udata` is NULL for a kernel client. Returns an error pointer on failure. */
struct rove_queue *rove_create_queue(struct ib_udata *udata, u32 entries,
				     u32 entry_size);
/* Takes NULL too. */
void rove_destroy_queue(struct rove_queue *queue);

/* What it holds, but no more than could be asked for again. */
static inline u32 rove_queue_depth(const struct rove_queue *queue)
{
	return min_t(u32, queue->ring.mask, ROVE_MAX_WR);
}

/* The bytes that a slot has after a header of this size. */
static inline u32 rove_slot_room(const struct rove_queue *queue, u32 header)
{
	return (1U << queue->ring.slot_shift) - header;
}

/* Produces on a new ring `count` entries of an old one, from `first` on. */
void rove_copy_entries(struct rove_ring *to, const struct rove_ring *from,
		       u32 first, u32 count, bool may_sleep);

/* Gives a program the driver's part of a command's answer. */
int rove_answer(struct ib_udata *udata, const void *answer, size_t size);

#endif
