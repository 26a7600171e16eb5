// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "wire.h"

#define OPERATION_MASK 0x1f

#define BTH_SOLICITED 0x80
#define BTH_MIGRATED 0x40
#define BTH_PAD_SHIFT 4
#define BTH_VERSION 0x0f
#define BTH_WANTS_ACK 0x80
#define PKEY_FULL_MEMBER 0x8000

#define DETH_SIZE 8
#define RETH_SIZE 16
#define ATOMIC_ETH_SIZE 28
#define WORD_SIZE 4

static const u16 operations[OPERATION_MASK + 1] = {
	[0x00] = ROVE_SEND | ROVE_FIRST,
	[0x01] = ROVE_SEND,
	[0x02] = ROVE_SEND | ROVE_LAST,
	[0x03] = ROVE_SEND | ROVE_LAST | ROVE_IMMEDIATE,
	[0x04] = ROVE_SEND | ROVE_ONLY,
	[0x05] = ROVE_SEND | ROVE_ONLY | ROVE_IMMEDIATE,
	[0x06] = ROVE_WRITE | ROVE_FIRST,
	[0x07] = ROVE_WRITE,
	[0x08] = ROVE_WRITE | ROVE_LAST,
	[0x09] = ROVE_WRITE | ROVE_LAST | ROVE_IMMEDIATE,
	[0x0a] = ROVE_WRITE | ROVE_ONLY,
	[0x0b] = ROVE_WRITE | ROVE_ONLY | ROVE_IMMEDIATE,
	[0x0c] = ROVE_READ | ROVE_ONLY,
	[0x0d] = ROVE_READ_DATA | ROVE_FIRST,
	[0x0e] = ROVE_READ_DATA,
	[0x0f] = ROVE_READ_DATA | ROVE_LAST,
	[0x10] = ROVE_READ_DATA | ROVE_ONLY,
	[0x11] = ROVE_ACK | ROVE_ONLY,
	[0x12] = ROVE_ATOMIC_DATA | ROVE_ONLY,
	[0x13] = ROVE_COMPARE_SWAP | ROVE_ONLY,
	[0x14] = ROVE_FETCH_ADD | ROVE_ONLY,
	[0x16] = ROVE_SEND | ROVE_LAST | ROVE_INVALIDATE,
	[0x17] = ROVE_SEND | ROVE_ONLY | ROVE_INVALIDATE,
	/* FLUSH and ATOMIC WRITE, whose sender deserves a refusal. */
	[0x1c] = ROVE_UNSUPPORTED | ROVE_ONLY,
	[0x1d] = ROVE_UNSUPPORTED | ROVE_ONLY,
};

bool rove_service_has(enum rove_service service, u16 traits)
{
	switch (service) {
	case ROVE_RC:
		return traits;
	case ROVE_UC:
		return traits & (ROVE_SEND | ROVE_WRITE) &&
		       !(traits & ROVE_INVALIDATE);
	case ROVE_UD:
		return (traits & ~ROVE_IMMEDIATE) == (ROVE_SEND | ROVE_ONLY);
	default:
		return false;
	}
}

static u8 operation_with(u16 traits)
{
	u8 operation = 0;

	while (operation < OPERATION_MASK && operations[operation] != traits)
		operation++;
	return operation;
}

static bool has_reth(u16 traits)
{
	return traits & (ROVE_WRITE | ROVE_READ) && traits & ROVE_FIRST;
}

static bool has_aeth(u16 traits)
{
	return traits & ROVE_RESPONSE && traits & ROVE_ONLY;
}

static bool has_payload(u16 traits)
{
	return traits &
	       (ROVE_SEND | ROVE_WRITE | ROVE_READ_DATA | ROVE_UNSUPPORTED);
}

u32 rove_header_size(const struct rove_packet *packet)
{
	const u16 traits = packet->traits;

	return ROVE_BTH_SIZE + (packet->service == ROVE_UD ? DETH_SIZE : 0) +
	       (has_reth(traits) ? RETH_SIZE : 0) +
	       (traits & ROVE_ATOMIC ? ATOMIC_ETH_SIZE : 0) +
	       (has_aeth(traits) ? WORD_SIZE : 0) +
	       (traits & ROVE_ATOMIC_DATA ? ROVE_ATOMIC_SIZE : 0) +
	       (traits & (ROVE_IMMEDIATE | ROVE_INVALIDATE) ? WORD_SIZE : 0);
}

/* Writes the low `size` bytes, in network order. */
static void put(u8 **at, u64 value, u32 size)
{
	while (size--)
		*(*at)++ = (u8)(value >> (8 * size));
}

static u64 take(const u8 **at, u32 size)
{
	u64 value = 0;

	while (size--)
		value = value << 8 | *(*at)++;
	return value;
}

static void build_extensions(const struct rove_packet *packet, u8 *at)
{
	const u16 traits = packet->traits;

	if (packet->service == ROVE_UD) {
		put(&at, packet->qkey, 4);
		put(&at, packet->source_qp, 4);
	}
	if (has_reth(traits) || traits & ROVE_ATOMIC) {
		put(&at, packet->remote.addr, 8);
		put(&at, packet->remote.lkey, 4);
	}
	if (has_reth(traits))
		put(&at, packet->remote.length, 4);
	if (has_aeth(traits)) {
		put(&at, packet->syndrome, 1);
		put(&at, packet->msn, 3);
	}
	if (traits & (ROVE_ATOMIC | ROVE_ATOMIC_DATA))
		put(&at, packet->operand, 8);
	if (traits & ROVE_ATOMIC)
		put(&at, packet->compare, 8);
	if (traits & ROVE_IMMEDIATE)
		memcpy(at, &packet->immediate, WORD_SIZE);
	if (traits & ROVE_INVALIDATE)
		put(&at, packet->invalidate_key, 4);
}

void rove_build_headers(const struct rove_packet *packet, u8 *bytes)
{
	const u8 flags = (packet->solicited ? BTH_SOLICITED : 0) |
			 rove_padding(packet->length) << BTH_PAD_SHIFT;

	put(&bytes, packet->service | operation_with(packet->traits), 1);
	put(&bytes, flags | BTH_MIGRATED, 1);
	put(&bytes, ROVE_DEFAULT_PKEY, 2);
	put(&bytes, packet->qp_number & ROVE_24_BITS, 4);
	put(&bytes, packet->wants_ack ? BTH_WANTS_ACK : 0, 1);
	put(&bytes, packet->psn, 3);
	build_extensions(packet, bytes);
}

static void parse_extensions(const u8 *at, struct rove_packet *packet)
{
	const u16 traits = packet->traits;

	if (packet->service == ROVE_UD) {
		packet->qkey = take(&at, 4);
		packet->source_qp = take(&at, 4) & ROVE_24_BITS;
	}
	if (has_reth(traits) || traits & ROVE_ATOMIC) {
		packet->remote.addr = take(&at, 8);
		packet->remote.lkey = take(&at, 4);
		packet->remote.length = ROVE_ATOMIC_SIZE;
	}
	if (has_reth(traits))
		packet->remote.length = take(&at, 4);
	if (has_aeth(traits)) {
		packet->syndrome = take(&at, 1);
		packet->msn = take(&at, 3);
	}
	if (traits & (ROVE_ATOMIC | ROVE_ATOMIC_DATA))
		packet->operand = take(&at, 8);
	if (traits & ROVE_ATOMIC)
		packet->compare = take(&at, 8);
	if (traits & ROVE_IMMEDIATE)
		memcpy(&packet->immediate, at, WORD_SIZE);
	if (traits & ROVE_INVALIDATE)
		packet->invalidate_key = take(&at, 4);
}

enum rove_counter rove_parse(const u8 *bytes, u32 size,
			     struct rove_packet *packet)
{
	const u8 *at = bytes;
	u32 headers, padding;
	u8 opcode, flags;

	if (size < ROVE_BTH_SIZE || rove_padding(size))
		return ROVE_DROP_BAD_LENGTH;

	opcode = take(&at, 1);
	flags = take(&at, 1);
	*packet = (struct rove_packet){
		.traits = operations[opcode & OPERATION_MASK],
		.service = opcode & ~OPERATION_MASK,
		.solicited = flags & BTH_SOLICITED,
		.span = 1,
	};
	if (flags & BTH_VERSION)
		return ROVE_DROP_BAD_VERSION;
	if (!rove_service_has(packet->service, packet->traits))
		return ROVE_DROP_BAD_OPCODE;
	if ((take(&at, 2) | PKEY_FULL_MEMBER) != ROVE_DEFAULT_PKEY)
		return ROVE_DROP_BAD_PKEY;
	packet->qp_number = take(&at, 4) & ROVE_24_BITS;
	packet->wants_ack = take(&at, 1) & BTH_WANTS_ACK;
	packet->psn = take(&at, 3);

	headers = rove_header_size(packet);
	padding = flags >> BTH_PAD_SHIFT & 3;
	if (size < headers + padding ||
	    size - headers > (has_payload(packet->traits) ? ROVE_MAX_MTU : 0))
		return ROVE_DROP_BAD_LENGTH;

	parse_extensions(at, packet);
	packet->length = size - headers - padding;
	packet->payload = rove_bytes(bytes + headers);
	return ROVE_RECEIVED_PACKETS;
}
