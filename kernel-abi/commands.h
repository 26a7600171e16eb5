/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The driver's part of uverbs commands and their answers. */
#ifndef ROVE_ABI_COMMANDS_H
#define ROVE_ABI_COMMANDS_H

#include "ring.h"

#define ROVE_ABI_VERSION 2
/* "rove", far from the numbers that Linux gives to its own drivers. */
#define ROVE_DRIVER_ID 0x726f7665

/* A driver that has none of this leaves it unwritten. rxe is not asked. */
struct rove_context_answer {
	__u32 features;
	__s32 doorbell;
};

/*
 * `doorbell` is a descriptor. To ring for a QP, lseek() to its number: of the
 * calls that carry one, that is the cheapest by hundreds of instructions.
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

/* Creating or resizing a CQ answers with a bare struct rove_ring_location. */

struct rove_create_qp_answer {
	struct rove_ring_location recv; /* unwritten for a QP on an SRQ */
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

ROVE_ASSERT_SIZE(rove_context_answer, 8);
ROVE_ASSERT_SIZE(rove_create_qp_answer, 32);
ROVE_ASSERT_SIZE(rove_modify_qp_answer, 80);
ROVE_ASSERT_SIZE(rove_create_srq_answer, 24);
ROVE_ASSERT_SIZE(rove_create_ah_answer, 8);

#endif
