/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The driver's end of a ring; kernel-abi/ring.h has the contract. Of the shared
 * header, only the other side's index is ever read.
 */
#ifndef ROVE_RING_H
#define ROVE_RING_H

#include "platform.h"

#include "kernel-abi/ring.h"

struct rove_ring {
	struct rove_shared_ring *shared;
	u32 mask;
	u32 slot_shift;
	/* The one that we own. It counts on past the mask. */
	u32 index;
};

static inline void *rove_ring_slot(const struct rove_ring *ring, u32 index)
{
	return ring->shared->slots +
	       ((size_t)(index & ring->mask) << ring->slot_shift);
}

/* As the consumer: how many entries wait. */
static inline u32 rove_ring_waiting(const struct rove_ring *ring)
{
	return (smp_load_acquire(&ring->shared->producer) - ring->index) &
	       ring->mask;
}

static inline void rove_ring_consume(struct rove_ring *ring, u32 count)
{
	ring->index += count;
	smp_store_release(&ring->shared->consumer, ring->index & ring->mask);
}

/* As the producer: how many entries the consumer has yet to take. */
static inline u32 rove_ring_untaken(const struct rove_ring *ring)
{
	return (ring->index - smp_load_acquire(&ring->shared->consumer)) &
	       ring->mask;
}

static inline bool rove_ring_is_full(const struct rove_ring *ring)
{
	return rove_ring_untaken(ring) == ring->mask;
}

static inline void rove_ring_produce(struct rove_ring *ring, u32 count)
{
	ring->index += count;
	smp_store_release(&ring->shared->producer, ring->index & ring->mask);
}

/* After this, we see an entry or its producer sees the flags. */
static inline void rove_ring_set_flags(struct rove_ring *ring, u32 flags)
{
	WRITE_ONCE(ring->shared->flags, flags);
	smp_mb();
}

#endif
