// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "icrc.h"

#include "host.h"

/* Stands for InfiniBand's local route header. */
#define LRH_SIZE 8

static void compute(const u8 *packet, u32 ip_size, u32 size, u8 *icrc)
{
	const u32 headers = ip_size + ROVE_UDP_SIZE + ROVE_BTH_SIZE;
	u8 masked[LRH_SIZE + ROVE_IPV6_SIZE + ROVE_UDP_SIZE + ROVE_BTH_SIZE];
	u8 *ip = masked + LRH_SIZE, *udp = ip + ip_size;
	u32 crc, i;

	memset(masked, 0xff, LRH_SIZE);
	memcpy(ip, packet, headers);
	if (ip_size == ROVE_IPV4_SIZE) {
		/* Type of service, time to live and checksum. */
		ip[1] = ip[8] = ip[10] = ip[11] = 0xff;
	} else {
		/* Traffic class, flow label and hop limit. */
		ip[0] |= 0x0f;
		ip[1] = ip[2] = ip[3] = ip[7] = 0xff;
	}
	/* UDP's checksum, and the BTH's congestion marks. */
	udp[6] = udp[7] = udp[ROVE_UDP_SIZE + 4] = 0xff;

	crc = rove_host_crc32(~0U, masked, LRH_SIZE + headers);
	crc = ~rove_host_crc32(crc, packet + headers,
			       size - headers - ROVE_ICRC_SIZE);
	for (i = 0; i < ROVE_ICRC_SIZE; i++)
		icrc[i] = (u8)(crc >> (8 * i));
}

void rove_set_icrc(u8 *ip, u32 ip_size, u32 size)
{
	compute(ip, ip_size, size, ip + size - ROVE_ICRC_SIZE);
}

bool rove_icrc_is_right(const u8 *ip, u32 ip_size, u32 size)
{
	u8 icrc[ROVE_ICRC_SIZE];

	compute(ip, ip_size, size, icrc);
	return !memcmp(icrc, ip + size - ROVE_ICRC_SIZE, ROVE_ICRC_SIZE);
}
