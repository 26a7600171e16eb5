/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The driver's part of uverbs commands and their answers. */
#ifndef ROVE_ABI_COMMANDS_H
#define ROVE_ABI_COMMANDS_H

#include "ring.h"

#define ROVE_ABI_VERSION 2
/* "rove", far from the numbers that Linux gives to its own drivers. */
#define ROVE_DRIVER_ID 0x726f7665

/* Creating or resizing a CQ answers with a bare struct rove_ring_location. */

struct rove_create_qp_answer {
	struct rove_ring_location recv; /* unwritten for a QP on an SRQ */
	struct rove_ring_location send;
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

ROVE_ASSERT_SIZE(rove_create_qp_answer, 32);
ROVE_ASSERT_SIZE(rove_create_srq_answer, 24);
ROVE_ASSERT_SIZE(rove_create_ah_answer, 8);

#endif
