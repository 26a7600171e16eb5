// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "node.h"

#define SEND_SLOT_SHIFT 8
#define RECEIVE_SLOT_SHIFT 7
#define BACKOFF_NS 20000

struct node nodes[2];
u64 now;
bool direct;

static struct node *node_of(const struct rove_transport *qp)
{
	return &nodes[qp != &nodes[0].qp];
}

/* Every allocation is exact, so that the sanitizer sees an overrun. */
static void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	REQUIRE(memory);
	return memory;
}

static struct rove_ring make_ring(u32 slots, u32 slot_shift)
{
	return (struct rove_ring){
		.shared = allocate(sizeof(struct rove_shared_ring) +
				   (slots << slot_shift)),
		.mask = slots - 1,
		.slot_shift = slot_shift,
	};
}

static void open_node(struct node *node, const struct settings *settings)
{
	struct rove_requester *requester = &node->qp.requester;
	struct rove_responder *responder = &node->qp.responder;

	node->memory_size = settings->memory_size;
	node->memory = allocate(node->memory_size);
	node->sends = make_ring(settings->slots, SEND_SLOT_SHIFT);
	for (int i = 0; i < SRQS; i++)
		node->receives[i] =
			make_ring(settings->slots, RECEIVE_SLOT_SHIFT);
	if (settings->on_srq || settings->service == ROVE_XRC)
		memcpy(node->srqs, node->receives, sizeof(node->srqs));
	else
		responder->ring = node->receives[0];
	node->srq_count = SRQS;

	node->qp.service = settings->service;
	node->qp.mtu_shift = settings->mtu_shift;
	node->qp.qkey = QKEY;
	requester->ring = node->sends;
	requester->requests =
		allocate(settings->slots * sizeof(*requester->requests));
	requester->max_sge = responder->max_sge = MAX_SGE;
	requester->max_inline = MAX_INLINE;
	requester->max_fetches = settings->fetches;
	requester->timeout = 10;
	requester->max_retries = 7;
	requester->max_rnr_retries = ROVE_RETRY_FOR_EVER;
	responder->answers =
		allocate(settings->fetches * sizeof(*responder->answers));
	responder->receive.list =
		allocate(MAX_SGE * sizeof(*responder->receive.list));
	responder->answer_mask = settings->fetches - 1;
	responder->allowed = ROVE_WRITE | ROVE_FETCH;
	responder->rnr_timer = 8;
}

void open_nodes(const struct settings *settings, const u32 psns[2])
{
	now = 1;
	direct = false;
	for (u32 i = 0; i < 2; i++) {
		nodes[i] = (struct node){ .qp.number = 2 + i,
					  .qp.peer_number = 3 - i,
					  .peer = &nodes[!i] };
		open_node(&nodes[i], settings);
		rove_open_responder(&nodes[i].qp, psns[!i]);
		rove_open_requester(&nodes[i].qp, psns[i]);
	}
}

void close_nodes(void)
{
	for (struct node *node = nodes; node < nodes + 2; node++) {
		rove_reset(&node->qp);
		free(node->memory);
		free(node->sends.shared);
		for (int i = 0; i < SRQS; i++)
			free(node->receives[i].shared);
		free(node->qp.requester.requests);
		free(node->qp.responder.answers);
		free(node->qp.responder.receive.list);
	}
}

static void check_state(const struct rove_transport *qp)
{
	const struct rove_requester *requester = &qp->requester;
	const struct rove_responder *responder = &qp->responder;
	const u32 oldest = requester->ring.index, psn = requester->unacked;

	REQUIRE(responder->answered - responder->answering <=
		responder->answer_mask + 1);
	REQUIRE(!responder->backlog.first == !responder->backlog.size);
	REQUIRE(requester->loaded - oldest <= requester->ring.mask);
	if (qp->failed)
		return;
	REQUIRE(requester->sending - oldest <= requester->loaded - oldest);
	REQUIRE(requester->next - psn <= requester->unsent - psn);
	REQUIRE(requester->unsent - psn <= requester->unassigned - psn);
	REQUIRE(requester->unsent - psn <= ROVE_WINDOW);
	REQUIRE(requester->lacks_answer || !requester->early.first);
	REQUIRE(requester->fetches <= requester->max_fetches);
	REQUIRE(!requester->fetches || requester->next != psn);
}

static void finish_turn(struct node *node, enum rove_side side, bool has_more)
{
	if (has_more)
		rove_host_wake(&node->qp, side);
	check_state(&node->qp);
	check_state(&node->peer->qp);
}

void ring_doorbell(struct node *node)
{
	finish_turn(node, ROVE_REQUESTER, rove_run_requester(&node->qp));
}

u64 wake_time(const struct node *node, enum rove_side side)
{
	return rove_earlier(node->wake_time[side],
			    side == ROVE_REQUESTER ? node->alarm : 0);
}

void wake(struct node *node, enum rove_side side)
{
	node->wake_time[side] = 0;
	if (side == ROVE_REQUESTER)
		node->alarm = 0;
	finish_turn(node, side,
		    side == ROVE_REQUESTER ? rove_wake_requester(&node->qp) :
					     rove_wake_responder(&node->qp));
}

void deliver_early(struct node *node, const u8 *bytes, u32 size)
{
	static const struct rove_origin origin;
	struct rove_packet packet;

	if (rove_parse(bytes, size, &packet) != ROVE_RECEIVED_PACKETS ||
	    packet.service != node->qp.service)
		return;
	if (packet.service == ROVE_UD)
		packet.origin = &origin;

	if (packet.traits & ROVE_RESPONSE)
		rove_deliver_response(&node->qp, &packet);
	else
		REQUIRE(rove_deliver_request(&node->qp, &packet));
	node->is_delivering[!(packet.traits & ROVE_RESPONSE)] = true;
}

void end_train(struct node *node)
{
	for (int side = ROVE_REQUESTER; side <= ROVE_RESPONDER; side++) {
		if (node->is_delivering[side])
			rove_end_delivery(&node->qp, side);
		node->is_delivering[side] = false;
	}
	check_state(&node->qp);
}

void deliver(struct node *node, const u8 *bytes, u32 size)
{
	deliver_early(node, bytes, size);
	end_train(node);
}

static bool is_requesters(const struct rove_buffer *buffer)
{
	return buffer->use == ROVE_USE_SEND || buffer->use == ROVE_USE_READ ||
	       buffer->use == ROVE_USE_ATOMIC;
}

static bool key_allows(const struct rove_buffer *buffer, u32 key)
{
	const bool reads = buffer->use == ROVE_USE_SEND ||
			   buffer->use == ROVE_USE_REMOTE_READ;
	const struct node *node = node_of(buffer->owner);
	const u32 srq = is_requesters(buffer) ? 0 : node->keys_srq;

	return srq < SRQS && (key == KEY_OF(KEY_FULL, srq) ||
			      (reads && key == KEY_OF(KEY_READ_ONLY, srq)));
}

/* Finds up to `*length` contiguous bytes, or returns NULL if they are denied. */
static u8 *locate(const struct rove_buffer *buffer, u32 skip, u32 *length)
{
	const struct node *node = node_of(buffer->owner);
	u64 offset = (u64)buffer->offset + skip;

	if (buffer->use == ROVE_USE_BYTES)
		return (u8 *)buffer->bytes + skip;

	for (u32 i = 0; i < buffer->count; offset -= buffer->list[i++].length) {
		const struct ib_uverbs_sge *sge = &buffer->list[i];

		if (offset >= sge->length)
			continue;
		*length = min(*length, sge->length - offset);
		if (!key_allows(buffer, sge->lkey))
			return NULL;
		if (sge->addr > node->memory_size ||
		    sge->addr + offset + *length > node->memory_size)
			return NULL;
		return node->memory + sge->addr + offset;
	}
	return NULL;
}

static bool misses(const struct rove_buffer *buffer)
{
	struct node *node = node_of(buffer->owner);
	const u64 wait = buffer->use == ROVE_USE_BYTES ? 0 :
							 memory_misses(node);

	if (!wait)
		return false;
	rove_host_wake_at(&node->qp,
			  is_requesters(buffer) ? ROVE_REQUESTER :
						  ROVE_RESPONDER,
			  now + wait);
	if (!is_requesters(buffer))
		rove_host_wake_at(&node->peer->qp, ROVE_REQUESTER, now + wait);
	return true;
}

bool rove_host_allows(const struct rove_buffer *buffer, u32 length)
{
	for (u32 done = 0, step; done < length; done += step) {
		step = length - done;
		if (!locate(buffer, done, &step))
			return false;
	}
	return true;
}

bool rove_host_allows_key(const struct rove_buffer *buffer)
{
	return key_allows(buffer, buffer->list->lkey);
}

enum rove_result rove_host_check(const struct rove_buffer *buffer, u32 length)
{
	REQUIRE(length <= ROVE_LOOKAHEAD);
	if (!rove_host_allows(buffer, length))
		return ROVE_SOURCE_DENIED;
	return length && misses(buffer) ? ROVE_SOURCE_MISSED : ROVE_DONE;
}

bool rove_host_bind(struct rove_transport *qp,
		    const struct rove_bind_target *bind)
{
	return on_window(node_of(qp), ROVE_REQUESTER, bind->new_rkey);
}

bool rove_host_invalidate(struct rove_transport *qp, enum rove_side side,
			  u32 key)
{
	return on_window(node_of(qp), side, key);
}

void *rove_host_allocate(struct rove_transport *qp, u32 size, bool is_vital)
{
	return has_room_for_packet(is_vital) ? allocate(size) : NULL;
}

void rove_host_free(struct rove_transport *qp, void *memory, u32 size)
{
	free(memory);
}

enum rove_result rove_host_copy(const struct rove_buffer *target,
				const struct rove_buffer *source, u32 length)
{
	for (u32 done = 0, step; done < length; done += step) {
		u8 *from, *to;

		step = length - done;
		from = locate(source, done, &step);
		to = locate(target, done, &step);
		if (!from || !to)
			return from ? ROVE_TARGET_DENIED : ROVE_SOURCE_DENIED;
		if (misses(source))
			return ROVE_SOURCE_MISSED;
		if (misses(target))
			return ROVE_TARGET_MISSED;
		memmove(to, from, step);
	}
	return ROVE_DONE;
}

bool rove_host_copy_at_once(const struct rove_buffer *target,
			    const struct rove_buffer *source, u32 length)
{
	u32 run = length;
	const u8 *from = locate(source, 0, &run);
	u8 *to = locate(target, 0, &run);

	if (!from || !to || run != length || misses(source) || misses(target))
		return false;
	memmove(to, from, length);
	return true;
}

enum rove_result rove_host_atomic(const struct rove_buffer *target,
				  const struct rove_packet *request,
				  u64 *original)
{
	u32 length = ROVE_ATOMIC_SIZE;
	u64 *word = (u64 *)locate(target, 0, &length);

	REQUIRE(length == ROVE_ATOMIC_SIZE);
	if (!word)
		return ROVE_TARGET_DENIED;
	if (misses(target))
		return ROVE_TARGET_MISSED;

	*original = *word;
	if (request->traits & ROVE_ATOMIC_WRITE)
		*word = htobe64(request->operand);
	else if (request->traits & ROVE_FETCH_ADD)
		*word += request->operand;
	else if (*word == request->compare)
		*word = request->operand;
	return ROVE_DONE;
}

__attribute__((no_sanitize("address", "undefined", "coverage"))) u32
rove_host_crc32(u32 crc, const u8 *bytes, u32 size)
{
	static u32 table[256];

	for (u32 byte = table[255] ? 256 : 0; byte < 256; byte++) {
		table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			table[byte] = table[byte] >> 1 ^
				      (table[byte] & 1) * 0xedb88320;
	}
	while (size--)
		crc = crc >> 8 ^ table[(crc ^ *bytes++) & 0xff];
	return crc;
}

bool icrc_is_right(const u8 *ip, u32 size)
{
	return rove_icrc_is_right(&(struct rove_envelope){ ip, ROVE_IPV4_SIZE,
							   0 },
				  ip + LOWER_HEADERS, size - LOWER_HEADERS);
}

static void set_icrc(u8 *ip, u32 size)
{
	const u32 before = LOWER_HEADERS + ROVE_BTH_SIZE;
	const u32 crc = rove_begin_icrc(
		&(struct rove_envelope){ ip, ROVE_IPV4_SIZE, 0 },
		ip + LOWER_HEADERS, size - LOWER_HEADERS, ROVE_BTH_SIZE);

	size -= ROVE_ICRC_SIZE;
	rove_write_icrc(ip + size,
			rove_host_crc32(crc, ip + before, size - before));
}

static enum rove_result send_slice(struct rove_transport *qp,
				   enum rove_side side,
				   const struct rove_packet *packet)
{
	static u8 bytes[LONGEST_PACKET];
	const u32 headers = LOWER_HEADERS + rove_header_size(packet);
	const u32 padding = rove_padding(packet->length);
	const u32 size = headers + packet->length + padding + ROVE_ICRC_SIZE;
	const struct rove_buffer room = rove_bytes(bytes + headers);
	struct rove_packet parsed;
	enum rove_result result;

	REQUIRE(packet->length <= 1U << qp->mtu_shift);
	if (qp->service == ROVE_UD && packet->ah_index != AH_INDEX)
		return ROVE_BAD_ADDRESS;
	result = rove_host_copy(&room, &packet->payload, packet->length);
	if (result != ROVE_DONE)
		return result;

	memset(bytes + headers + packet->length, 0, padding);
	rove_build_headers(packet, bytes + LOWER_HEADERS);
	REQUIRE(rove_parse(bytes + LOWER_HEADERS,
			   size - LOWER_HEADERS - ROVE_ICRC_SIZE,
			   &parsed) == ROVE_RECEIVED_PACKETS);
	REQUIRE(parsed.traits == packet->traits);
	REQUIRE(parsed.service == qp->service);
	set_icrc(bytes, size);

	if (on_transmit(node_of(qp), bytes, size))
		return ROVE_DONE;
	rove_host_wake_at(qp, side, now + BACKOFF_NS);
	return ROVE_BUSY;
}

enum rove_result rove_host_transmit(struct rove_transport *qp,
				    enum rove_side side,
				    struct rove_packet *packet)
{
	REQUIRE(packet->span && packet->span <= ROVE_BURST);
	for (u32 index = 0; index < rove_slices(packet); index++) {
		struct rove_packet slice;
		enum rove_result result;

		rove_slice(packet, qp->mtu_shift, index, &slice);
		result = send_slice(qp, side, &slice);
		if (result != ROVE_DONE) {
			packet->span = index;
			return result;
		}
	}
	return ROVE_DONE;
}

u32 rove_host_unpolled(struct rove_transport *qp)
{
	return node_of(qp)->unpolled;
}

void rove_host_set_alarm(struct rove_transport *qp, u64 time)
{
	node_of(qp)->alarm = time;
}

struct rove_transport *rove_host_lock_peer(struct rove_transport *qp)
{
	return direct && qp->service != ROVE_UD ? &node_of(qp)->peer->qp : NULL;
}

void rove_host_unlock_peer(struct rove_transport *peer)
{
}

bool rove_host_use_keys_of(struct rove_transport *qp, u32 srq_number)
{
	struct node *node = node_of(qp);

	REQUIRE(qp->service == ROVE_XRC);
	node->keys_srq = srq_number < node->srq_count ? srq_number : SRQS;
	return node->keys_srq < SRQS;
}

bool rove_host_take_shared(struct rove_transport *qp,
			   struct rove_receive *receive)
{
	REQUIRE(qp->responder.srq_number < SRQS);
	return rove_take_receive(&node_of(qp)->srqs[qp->responder.srq_number],
				 MAX_SGE, receive);
}

bool rove_host_complete(struct rove_transport *qp, enum rove_side side,
			const struct rove_completion *completion)
{
	REQUIRE(completion->wc.qp_num == qp->number);
	return on_completion(node_of(qp), side, &completion->wc);
}

void rove_host_event(struct rove_transport *qp, enum rove_event event)
{
	node_of(qp)->events[event]++;
}

void rove_host_count(struct rove_transport *qp, enum rove_counter counter)
{
	node_of(qp)->counters[counter]++;
}

void rove_host_blame(struct rove_transport *qp, const char *check)
{
	REQUIRE(strlen(check) < ROVE_CHECK_SIZE);
}

u64 rove_host_now(void)
{
	return now;
}

void rove_host_wake(struct rove_transport *qp, enum rove_side side)
{
	rove_host_wake_at(qp, side, now + 1);
}

void rove_host_wake_at(struct rove_transport *qp, enum rove_side side, u64 time)
{
	u64 *earliest = &node_of(qp)->wake_time[side];

	*earliest = rove_earlier(*earliest, time);
}
