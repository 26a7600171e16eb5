/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Zeroed kernel memory of any size, charged to the caller's cgroup. */
#ifndef ROVE_AREA_H
#define ROVE_AREA_H

#include <rdma/ib_verbs.h>

#include "kernel-abi/ring.h"

/* Whole pages, which a program may map. */
struct rove_area {
	void *bytes;
	struct rove_ring_location location;
	bool is_users;
	struct rdma_user_mmap_entry mapping;
};

/* At the cgroup's limit, a size of many pages is refused and kills nobody. */
void *rove_alloc_bytes(size_t size);
void rove_free_bytes(void *bytes, size_t size);

/* `context` is NULL for the kernel. Returns an error pointer on failure. */
struct rove_area *rove_create_area(struct ib_ucontext *context, size_t size);
void rove_destroy_area(struct rove_area *area);

int rove_mmap(struct ib_ucontext *context, struct vm_area_struct *vma);
void rove_mmap_free(struct rdma_user_mmap_entry *mapping);

#endif
