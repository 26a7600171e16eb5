/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* User space's end of a ring; kernel-abi/ring.h has the contract. */
#ifndef ROVE_RING_H
#define ROVE_RING_H

#include <infiniband/verbs.h>

#include "kernel-abi/ring.h"
#include "libibverbs-glue/util.h"

struct rove_ring {
	struct rove_shared_ring *shared;
	/* Our copy of the index that we own. */
	uint32_t index;
	uint32_t mask;
	uint32_t slot_size;
	uint32_t map_size;
};

/* Leaves `ring` alone on failure, and its index at zero otherwise. */
int rove_ring_map(struct rove_ring *ring, struct ibv_context *context,
		  const struct rove_ring_location *location, size_t entry_size);
void rove_ring_unmap(struct rove_ring *ring);

/*
 * The kernel resizes a ring before we can map the new one, so a failure to map
 * would lose its entries. This tries a mapping of that size beforehand.
 */
int rove_ring_check_room(const struct rove_ring *ring, uint32_t entries);

static inline void *rove_ring_slot(const struct rove_ring *ring, uint32_t index)
{
	return ring->shared->slots + (size_t)(index * ring->slot_size);
}

static inline uint32_t rove_ring_next(const struct rove_ring *ring,
				      uint32_t index)
{
	return (index + 1) & ring->mask;
}

/* Whether a producer that moved on to `next` would overrun the kernel. */
static inline bool rove_ring_would_overrun(const struct rove_ring *ring,
					   uint32_t next)
{
	return next == load_acquire(&ring->shared->consumer);
}

static inline void rove_ring_produce(struct rove_ring *ring, uint32_t index)
{
	ring->index = index;
	store_release(&ring->shared->producer, index);
}

/* What the ring holds, but no more than a program could ask for again. */
static inline uint32_t rove_ring_capacity(const struct rove_ring *ring,
					  int limit)
{
	return ring->mask < (uint32_t)limit ? ring->mask : (uint32_t)limit;
}

/* A snapshot, which needs no lock unless the ring can be resized. */
static inline uint32_t rove_ring_count(const struct rove_ring *ring)
{
	return (load_acquire(&ring->shared->producer) -
		load_acquire(&ring->shared->consumer)) &
	       ring->mask;
}

#endif
