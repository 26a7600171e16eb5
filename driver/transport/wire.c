// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "wire.h"

#define OPERATION_MASK 0x1f
#define SERVICE_SHIFT 5

#define BTH_SOLICITED 0x80
#define BTH_PAD_SHIFT 4
#define BTH_VERSION 0x0f
#define BTH_WANTS_ACK 0x80
#define PKEY_FULL_MEMBER 0x8000

/* Those with a header after the RETH or AETH. */
#define LATE_TRAITS                                                            \
	(ROVE_ATOMIC | ROVE_ATOMIC_DATA | ROVE_ATOMIC_WRITE | ROVE_IMMEDIATE | \
	 ROVE_INVALIDATE)

static const u8 first_opcodes[] = {
	[ROVE_RC] = 0x00, [ROVE_UC] = 0x20, [ROVE_UD] = 0x60, [ROVE_XRC] = 0xa0
};

static const u8 services[] = { ROVE_RC,		ROVE_UC,
			       ROVE_NO_SERVICE, ROVE_UD,
			       ROVE_NO_SERVICE, ROVE_XRC,
			       ROVE_NO_SERVICE, ROVE_NO_SERVICE };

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
	[0x1c] = ROVE_FLUSH | ROVE_ONLY,
	[0x1d] = ROVE_ATOMIC_WRITE | ROVE_ONLY,
};

static u8 operation_with(u16 traits)
{
	u8 operation = 0;

	while (operation < OPERATION_MASK && operations[operation] != traits)
		operation++;
	return operation;
}

static bool has_payload(u16 traits)
{
	return traits & (ROVE_SEND | ROVE_WRITE | ROVE_READ_DATA);
}

void rove_slice(const struct rove_packet *whole, u32 mtu_shift, u32 index,
		struct rove_packet *slice)
{
	const u32 offset = index << mtu_shift;

	*slice = *whole;
	if (rove_slices(whole) == 1)
		return;

	slice->span = 1;
	slice->psn += index;
	slice->length = min(whole->length - offset, 1U << mtu_shift);
	if (whole->payload.use == ROVE_USE_BYTES)
		slice->payload.bytes =
			(const u8 *)whole->payload.bytes + offset;
	else
		slice->payload.offset += offset;

	if (index)
		slice->traits &= ~ROVE_FIRST;
	if (index + 1 == whole->span)
		return;
	slice->traits &= ~(ROVE_LAST | ROVE_IMMEDIATE | ROVE_INVALIDATE);
	slice->solicited = false;
	slice->wants_ack = rove_is_reliable(whole->service) &&
			   !(whole->traits & ROVE_RESPONSE) &&
			   (index + 1) % ROVE_ACK_INTERVAL == 0;
}

/* These move a word or two, in network order. */
static void put(u8 **at, u32 value)
{
	const __be32 word = cpu_to_be32(value);

	memcpy(*at, &word, sizeof(word));
	*at += sizeof(word);
}

static u32 take(const u8 **at)
{
	__be32 word;

	memcpy(&word, *at, sizeof(word));
	*at += sizeof(word);
	return be32_to_cpu(word);
}

static void put_two(u8 **at, u64 value)
{
	put(at, value >> 32);
	put(at, value);
}

static u64 take_two(const u8 **at)
{
	const u64 high = take(at);

	return high << 32 | take(at);
}

static u32 with_top(u8 top, u32 rest)
{
	return (u32)top << 24 | (rest & ROVE_24_BITS);
}

static void build_extensions(const struct rove_packet *packet, u8 *at)
{
	const u16 traits = packet->traits;

	if (packet->service == ROVE_UD) {
		put(&at, packet->qkey);
		put(&at, packet->source_qp);
	}
	if (rove_names_srq(packet))
		put(&at, packet->srq_number);
	if (traits & ROVE_FLUSH)
		put(&at, packet->flush_kind);
	if (rove_has_reth(traits) || traits & ROVE_ATOMIC) {
		put_two(&at, packet->remote.addr);
		put(&at, packet->remote.lkey);
	}
	if (rove_has_reth(traits))
		put(&at, packet->remote.length);
	if (rove_has_aeth(traits))
		put(&at, with_top(packet->syndrome, packet->msn));
	if (!(traits & LATE_TRAITS))
		return;
	if (traits & (ROVE_ATOMIC | ROVE_ATOMIC_DATA | ROVE_ATOMIC_WRITE))
		put_two(&at, packet->operand);
	if (traits & ROVE_ATOMIC)
		put_two(&at, packet->compare);
	if (traits & ROVE_IMMEDIATE)
		memcpy(at, &packet->immediate, ROVE_WORD_SIZE);
	if (traits & ROVE_INVALIDATE)
		put(&at, packet->invalidate_key);
}

void rove_build_headers(const struct rove_packet *packet, u8 *bytes)
{
	const u8 flags = (packet->solicited ? BTH_SOLICITED : 0) |
			 rove_padding(packet->length) << BTH_PAD_SHIFT;

	put(&bytes,
	    with_top(first_opcodes[packet->service] |
			     operation_with(packet->traits),
		     (flags | ROVE_BTH_MIGRATED) << 16 | ROVE_DEFAULT_PKEY));
	put(&bytes, with_top(0, packet->qp_number));
	put(&bytes,
	    with_top(packet->wants_ack ? BTH_WANTS_ACK : 0, packet->psn));
	build_extensions(packet, bytes);
}

static void parse_extensions(const u8 *at, struct rove_packet *packet)
{
	const u16 traits = packet->traits;

	if (packet->service == ROVE_UD) {
		packet->qkey = take(&at);
		packet->source_qp = take(&at) & ROVE_24_BITS;
	}
	if (rove_names_srq(packet))
		packet->srq_number = take(&at) & ROVE_24_BITS;
	if (traits & ROVE_FLUSH)
		packet->flush_kind = take(&at);
	if (rove_has_reth(traits) || traits & ROVE_ATOMIC) {
		packet->remote.addr = take_two(&at);
		packet->remote.lkey = take(&at);
		packet->remote.length = ROVE_ATOMIC_SIZE;
	}
	if (rove_has_reth(traits))
		packet->remote.length = take(&at);
	if (rove_has_aeth(traits)) {
		const u32 word = take(&at);

		packet->syndrome = word >> 24;
		packet->msn = word & ROVE_24_BITS;
	}
	if (!(traits & LATE_TRAITS))
		return;
	if (traits & (ROVE_ATOMIC | ROVE_ATOMIC_DATA | ROVE_ATOMIC_WRITE))
		packet->operand = take_two(&at);
	if (traits & ROVE_ATOMIC)
		packet->compare = take_two(&at);
	if (traits & ROVE_IMMEDIATE)
		memcpy(&packet->immediate, at, ROVE_WORD_SIZE);
	if (traits & ROVE_INVALIDATE)
		packet->invalidate_key = take(&at);
}

enum rove_counter rove_parse(const u8 *bytes, u32 size,
			     struct rove_packet *packet)
{
	const u8 *at = bytes;
	u32 headers, padding, word;
	u8 opcode, flags;

	if (size < ROVE_BTH_SIZE || rove_padding(size))
		return ROVE_DROP_BAD_LENGTH;

	word = take(&at);
	opcode = word >> 24;
	flags = word >> 16;
	*packet = (struct rove_packet){
		.traits = operations[opcode & OPERATION_MASK],
		.service = services[opcode >> SERVICE_SHIFT],
		.solicited = flags & BTH_SOLICITED,
		.span = 1,
	};
	if (flags & BTH_VERSION)
		return ROVE_DROP_BAD_VERSION;
	if (!rove_service_has(packet->service, packet->traits))
		return ROVE_DROP_BAD_OPCODE;
	if (((u16)word | PKEY_FULL_MEMBER) != ROVE_DEFAULT_PKEY)
		return ROVE_DROP_BAD_PKEY;
	packet->qp_number = take(&at) & ROVE_24_BITS;
	word = take(&at);
	packet->wants_ack = word >> 24 & BTH_WANTS_ACK;
	packet->psn = word & ROVE_24_BITS;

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
