/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The invariant CRC, which ends a packet and skips what routers may change. */
#ifndef ROVE_ICRC_H
#define ROVE_ICRC_H

#include "wire.h"

#define ROVE_IPV4_SIZE 20
#define ROVE_IPV6_SIZE 40
#define ROVE_UDP_SIZE 8
#define ROVE_ICRC_SIZE 4
/* With no more bytes than this before its ICRC, a packet takes one pass. */
#define ROVE_SHORT_PACKET 112

/* The IP and UDP headers that packets of a train share, as they are sent. */
struct rove_envelope {
	const u8 *ip;
	/* One of the two above. */
	u32 ip_size;
	/* The packet's place in the train, by which IPv4's ID goes up. */
	u32 number;
};

/*
 * For a packet of `size` bytes from its BTH to its ICRC. Returns the CRC32 so
 * far, after its first `taken` bytes: at least the BTH, and at most
 * ROVE_SHORT_PACKET.
 */
u32 rove_begin_icrc(const struct rove_envelope *envelope, const u8 *packet,
		    u32 size, u32 taken);
void rove_write_icrc(u8 *icrc, u32 crc);
/* It must have room for a BTH and an ICRC. */
bool rove_icrc_is_right(const struct rove_envelope *envelope, const u8 *packet,
			u32 size);

#endif
