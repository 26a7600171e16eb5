/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The driver's part of uverbs commands and their answers. */
#ifndef ROVE_ABI_COMMANDS_H
#define ROVE_ABI_COMMANDS_H

#include "ring.h"

#define ROVE_ABI_VERSION 2
/* "rove", far from the numbers that Linux gives to its own drivers. */
#define ROVE_DRIVER_ID 0x726f7665

/*
 * For a new context, and for one that is imported. A driver that has none of
 * this leaves it unwritten. rxe is not asked.
 */
struct rove_context_answer {
	__u32 features;
	__s32 doorbell;
};

/*
 * `doorbell` is a descriptor. To ring for a QP, lseek() to its number: of the
 * calls that carry one, that is the cheapest by hundreds of instructions. A
 * read() of eight bytes gives the clock of timestamps, in any time namespace.
 */
#define ROVE_FEATURE_DOORBELL (1U << 0)
/*
 * With this added, the driver need not ask the peer for an ACK while the CQ
 * holds plenty of completions. The call then returns 1 instead of 0, and the
 * program rings without it once it finds that CQ empty.
 */
#define ROVE_RING_PATIENTLY (1U << 24)

/*
 * As a destination, this GID stands for the source's. The RDMA core would look
 * for a neighbour with that address, and the interface need not have GID 0's.
 */
#define ROVE_FEATURE_SELF (1U << 1)
#define ROVE_GID_OF_SELF "\xff\x01\0\0\0\0\0\0\0\0\0\0rove"

/* Public values that are younger than Linux 6.1. */
#define ROVE_ACCESS_FLUSH_GLOBAL (1U << 8)
#define ROVE_ACCESS_FLUSH_PERSISTENT (1U << 9)
#define ROVE_DEVICE_FLUSH_GLOBAL (1ULL << 38)
#define ROVE_DEVICE_FLUSH_PERSISTENT (1ULL << 39)
#define ROVE_DEVICE_ATOMIC_WRITE (1ULL << 40)
#define ROVE_PAGING_FLUSH (1U << 6)
#define ROVE_PAGING_ATOMIC_WRITE (1U << 7)
/*
 * Stands for ROVE_ACCESS_FLUSH_GLOBAL in a region's rights. An RDMA core that
 * would refuse that flag passes this, the last of the optional ones.
 */
#define ROVE_ACCESS_FLUSH_ALIAS (1U << 29)

/*
 * The driver's own methods, and their attribute for the handle. QUERY is for
 * device memory, and for a PD, of which it only checks the handle. OPEN makes a
 * new XRC target's handle stand for another target of its domain.
 */
#define ROVE_METHOD_QUERY 0x1000
#define ROVE_METHOD_OPEN 0x1001
#define ROVE_ATTR_HANDLE 0x1002

struct rove_open_request {
	__u32 qp_number;
};

/* Creating or resizing a CQ answers with a bare struct rove_ring_location. */

struct rove_create_qp_answer {
	struct rove_ring_location recv; /* unwritten if it has none */
	struct rove_ring_location send;
};

/* Written only on a refusal: a field's name, and what is wrong with it. */
struct rove_modify_qp_answer {
	char refusal[80];
};

struct rove_create_srq_answer {
	struct rove_ring_location ring;
	__u32 number;
	__u32 reserved;
};

/* The command has no answer, so it says where to put the new location. */
struct rove_modify_srq_request {
	__aligned_u64 location_address;
};

/* A kernel that has no index for address handles leaves this unwritten. */
struct rove_create_ah_answer {
	__u32 index;
	__u32 reserved;
};

struct rove_query_dm_answer {
	struct rove_ring_location location;
	__aligned_u64 length;
};

ROVE_ASSERT_SIZE(rove_context_answer, 8);
ROVE_ASSERT_SIZE(rove_create_qp_answer, 32);
ROVE_ASSERT_SIZE(rove_modify_qp_answer, 80);
ROVE_ASSERT_SIZE(rove_create_srq_answer, 24);
ROVE_ASSERT_SIZE(rove_create_ah_answer, 8);
ROVE_ASSERT_SIZE(rove_query_dm_answer, 24);

#endif
