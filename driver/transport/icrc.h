/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The invariant CRC, which ends a packet and skips what routers may change. */
#ifndef ROVE_ICRC_H
#define ROVE_ICRC_H

#include "wire.h"

#define ROVE_IPV4_SIZE 20
#define ROVE_IPV6_SIZE 40
#define ROVE_UDP_SIZE 8
#define ROVE_ICRC_SIZE 4

/*
 * `ip` starts with an IP header of `ip_size` bytes, one of the two above. Its
 * `size` bytes include UDP's header, a BTH and the ICRC.
 */
void rove_set_icrc(u8 *ip, u32 ip_size, u32 size);
bool rove_icrc_is_right(const u8 *ip, u32 ip_size, u32 size);

#endif
