// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Any bytes are refused, or are a packet that we would build the same way. */
#include "fuzz.h"

static void check_rebuilt(const struct rove_packet *packet, const u8 *input)
{
	const u32 size = rove_header_size(packet);
	u8 *rebuilt = malloc(size);

	REQUIRE(rebuilt);
	rove_build_headers(packet, rebuilt);
	REQUIRE(rebuilt[0] == input[0] || packet->traits & ROVE_UNSUPPORTED);
	/* All but the bits that a receiver ignores. */
	REQUIRE(!((rebuilt[1] ^ input[1]) & ~0x40));
	REQUIRE(!memcmp(rebuilt + 5, input + 5, 3));
	REQUIRE(!((rebuilt[8] ^ input[8]) & 0x80));
	if (packet->service == ROVE_UD)
		rebuilt[ROVE_BTH_SIZE + 4] = input[ROVE_BTH_SIZE + 4];
	REQUIRE(!memcmp(rebuilt + 9, input + 9, size - 9));
	free(rebuilt);
}

static void check_icrc(const u8 *input, u32 size, u32 ip_size)
{
	u8 *copy;

	if (size < ip_size + ROVE_UDP_SIZE + ROVE_BTH_SIZE + ROVE_ICRC_SIZE)
		return;
	copy = malloc(size);
	REQUIRE(copy);
	memcpy(copy, input, size);
	rove_set_icrc(copy, ip_size, size);
	REQUIRE(rove_icrc_is_right(input, ip_size, size) ==
		!memcmp(copy, input, size));
	free(copy);
}

int LLVMFuzzerTestOneInput(const u8 *input, size_t size)
{
	struct rove_packet packet;

	check_icrc(input, size, ROVE_IPV4_SIZE);
	check_icrc(input, size, ROVE_IPV6_SIZE);
	if (rove_parse(input, size, &packet) != ROVE_RECEIVED_PACKETS)
		return 0;

	REQUIRE(packet.length <= ROVE_MAX_MTU);
	REQUIRE((const u8 *)packet.payload.bytes + packet.length +
			rove_padding(packet.length) ==
		input + size);
	check_rebuilt(&packet, input);
	return 0;
}
