// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "twin.h"

#include "host.h"

#define HEADERS (ROVE_TWIN_SIZE - ROVE_ICRC_SIZE)

void rove_seal_twin(const struct rove_envelope *envelope, u8 *twin)
{
	const u32 crc =
		rove_begin_icrc(envelope, twin, ROVE_TWIN_SIZE, HEADERS);

	rove_write_icrc(twin + HEADERS, rove_host_crc32(crc, twin, HEADERS));
}

enum rove_counter rove_parse_twin(const struct rove_envelope *envelope,
				  const u8 *bytes, u32 size,
				  struct rove_packet *packet)
{
	u8 twin[ROVE_TWIN_SIZE];

	if (size != ROVE_TWIN_SIZE)
		return ROVE_DROP_BAD_ICRC;
	memcpy(twin, bytes, HEADERS);
	rove_seal_twin(envelope, twin);
	if (memcmp(twin, bytes, size) != 0 ||
	    rove_parse(bytes, HEADERS, packet) != ROVE_RECEIVED_PACKETS ||
	    !(packet->traits & ROVE_FLUSH))
		return ROVE_DROP_BAD_ICRC;

	/* We always set that bit, and rxe never does. */
	return bytes[1] & ROVE_BTH_MIGRATED ? ROVE_DROP_FLUSH_TWIN :
					      ROVE_RECEIVED_PACKETS;
}
