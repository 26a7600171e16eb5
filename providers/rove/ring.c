// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "ring.h"

#include <errno.h>
#include <sys/mman.h>

static bool fits(const struct rove_shared_ring *shared, uint32_t size,
		 size_t entry_size)
{
	const uint64_t slots = (uint64_t)shared->mask + 1;

	return !(slots & shared->mask) && shared->slot_shift < 16 &&
	       BIT(shared->slot_shift) >= entry_size &&
	       sizeof(*shared) + (slots << shared->slot_shift) <= size;
}

int rove_ring_map(struct rove_ring *ring, struct ibv_context *context,
		  const struct rove_ring_location *location, size_t entry_size)
{
	struct rove_shared_ring *shared;

	shared = mmap(NULL, location->size, PROT_READ | PROT_WRITE, MAP_SHARED,
		      context->cmd_fd, (off_t)location->offset);
	if (shared == MAP_FAILED)
		return errno;
	if (!fits(shared, location->size, entry_size)) {
		munmap(shared, location->size);
		return EPROTO;
	}

	*ring = (struct rove_ring){
		.shared = shared,
		.mask = shared->mask,
		.slot_size = BIT(shared->slot_shift),
		.map_size = location->size,
	};
	return 0;
}

void rove_ring_unmap(struct rove_ring *ring)
{
	if (ring->shared)
		munmap(ring->shared, ring->map_size);
}

int rove_ring_check_room(const struct rove_ring *ring, uint32_t entries)
{
	uint64_t slots = 1;
	size_t size;
	void *trial;

	while (slots <= entries)
		slots *= 2;
	size = sizeof(*ring->shared) + slots * ring->slot_size;

	trial = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (trial == MAP_FAILED)
		return errno;
	munmap(trial, size);
	return 0;
}
