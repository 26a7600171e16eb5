// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fuzz.h"

/* Enough for a message of more than one burst. */
#define MEMORY_SIZE 40000
#define MOST_HEADERS 44

u32 completions[2][2];

static const u8 *script, *script_end;
/* A bit for each coming call, which then fails. */
static u32 misses, refusals, overflows;

bool has_input(void)
{
	return script < script_end;
}

void take_bytes(void *bytes, size_t size)
{
	const size_t given = min(size, (size_t)(script_end - script));

	memset(bytes, 0, size);
	if (given)
		memcpy(bytes, script, given);
	script += given;
}

u32 take_number(u32 bytes)
{
	u32 number = 0;

	while (bytes--)
		number = number << 8 | (has_input() ? *script++ : 0);
	return number;
}

void start_script(const u8 *input, size_t size)
{
	static const u8 services[] = { ROVE_RC, ROVE_XRC, ROVE_UC, ROVE_UD };
	const u32 psns[2] = { ROVE_24_BITS - 2, ~0U - 2 };
	struct settings settings = { .slots = 4, .memory_size = MEMORY_SIZE };
	u32 choice;

	script = input;
	script_end = input + size;
	choice = take_number(1);
	settings.service = services[choice & 3];
	settings.mtu_shift = choice & 4 || settings.service == ROVE_UD ? 12 : 8;
	settings.fetches = choice & 8 ? 4 : 1;
	settings.on_srq = choice & 16;
	open_nodes(&settings, psns);
	if (choice & 32)
		nodes[0].qp.responder.allowed = 0;
	if (choice & 64)
		nodes[0].qp.requester.max_rnr_retries = 1;
	if (choice & 128)
		nodes[1].qp.mtu_shift ^= settings.service == ROVE_UD ? 0 : 4;

	misses = refusals = overflows = 0;
	memset(completions, 0, sizeof(completions));
}

void deliver_from_script(struct node *node, u32 psn)
{
	const u32 size = ROVE_BTH_SIZE + take_number(2) % 1040 * 4;
	u8 *bytes = calloc(1, size);

	REQUIRE(bytes);
	take_bytes(bytes, 2);
	bytes[2] = bytes[3] = 0xff;
	take_bytes(bytes + 8, min(size, MOST_HEADERS) - 8);

	/* The last byte is the distance, unless the others ask for any PSN. */
	psn += (int8_t)bytes[11];
	if (!bytes[9] && !bytes[10])
		for (int i = 0; i < 3; i++)
			bytes[11 - i] = psn >> 8 * i;
	deliver(node, bytes, size);
	free(bytes);
}

void request_from_script(struct node *node)
{
	static const u16 requests[] = {
		ROVE_SEND,	   ROVE_WRITE,
		ROVE_READ,	   ROVE_COMPARE_SWAP,
		ROVE_FETCH_ADD,	   ROVE_FLUSH,
		ROVE_ATOMIC_WRITE, ROVE_WRITE | ROVE_IMMEDIATE
	};
	const u32 choice = take_number(1), detail = take_number(1);
	struct rove_packet packet = {
		.service = node->qp.service,
		.traits = requests[choice % 8] | ROVE_ONLY,
		.psn = node->qp.responder.expected_psn + (choice / 8 % 4 ^ 2) -
		       2,
		.srq_number = detail % 4 % 3,
		.qkey = QKEY,
	};
	u8 *bytes;
	u32 size;

	if (packet.service != ROVE_UD)
		packet.remote = (struct ib_uverbs_sge){
			detail & 4, ROVE_ATOMIC_SIZE + detail / 16 * 300,
			KEY_OF(KEY_FULL, detail % 2 ^ detail / 8 % 2)
		};
	if (packet.traits & ROVE_FLUSH)
		packet.flush_kind = take_number(1) ^ ROVE_PLACE_GLOBAL;
	if (!(packet.traits & ROVE_FETCH)) {
		packet.length = ROVE_ATOMIC_SIZE;
		if (choice & 32)
			packet.traits &= ~ROVE_FIRST;
		if (choice & 64) {
			packet.traits &= ~(ROVE_LAST | ROVE_IMMEDIATE);
			packet.length = 1U << node->qp.mtu_shift;
		}
	}
	size = rove_header_size(&packet) + packet.length;
	bytes = calloc(1, size);
	REQUIRE(bytes);
	rove_build_headers(&packet, bytes);
	deliver(node, bytes, size);
	free(bytes);
}

void receive_from_script(struct node *node)
{
	const u32 srq = node->qp.service == ROVE_XRC ? take_number(1) % SRQS :
						       0;
	struct rove_ring *ring = &node->receives[srq];
	struct rove_recv_wqe *wqe = rove_ring_slot(ring, ring->index);

	if (rove_ring_is_full(ring))
		return;
	wqe->payload.length = MEMORY_SIZE;
	wqe->payload.num_sge = 1;
	wqe->data[0] =
		(struct ib_uverbs_sge){ 0, MEMORY_SIZE, KEY_OF(KEY_FULL, srq) };
	if (take_number(1) & 1)
		take_bytes(&wqe->payload,
			   sizeof(wqe->payload) + MAX_SGE * sizeof(*wqe->data));
	rove_ring_produce(ring, 1);
}

void disturb_from_script(void)
{
	const u32 choice = take_number(1);

	switch (choice % 4) {
	case 0:
		misses = take_number(1);
		break;
	case 1:
		refusals = take_number(1);
		break;
	case 2:
		overflows = take_number(1);
		nodes[choice / 4 % 2].srq_count = SRQS - choice / 8 % 2;
		break;
	default:
		now += 1ULL << choice / 8;
		for (int i = 0; i < 4; i++)
			wake(&nodes[i / 2], i % 2);
	}
}

static bool take_bit(u32 *bits)
{
	const bool bit = *bits & 1;

	*bits >>= 1;
	return bit;
}

u64 memory_misses(struct node *node)
{
	return take_bit(&misses) ? FAULT_NS : 0;
}

bool has_room_for_packet(bool is_vital)
{
	return !take_bit(&refusals);
}

bool on_window(struct node *node, enum rove_side side, u32 key)
{
	return !(key & 1);
}

bool on_transmit(struct node *from, const u8 *bytes, u32 size)
{
	return !take_bit(&refusals);
}

bool on_completion(struct node *node, enum rove_side side,
		   const struct ib_uverbs_wc *wc)
{
	completions[node - nodes][side]++;
	REQUIRE(wc->byte_len <= ROVE_MAX_MESSAGE);
	return !take_bit(&overflows);
}
