// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sends a QP's packets to the network, or straight to another QP. */
#include "../transport/twin.h"
#include "ah.h"
#include "qp.h"

/*
 * A full queue gets time to drain, since UC and UD could not make up for the
 * loss. An interface that takes nothing for this long is losing packets.
 */
#define BACKOFF_NS NSEC_PER_MSEC
#define PATIENCE_NS (250 * NSEC_PER_MSEC)
/* Its limit may be less than a train. */
#define SINGLES 1024
/* For another CPU to deliver its packets, unless it is never done. */
#define HANDOVER_NS (50 * NSEC_PER_USEC)
#define LONGEST_HANDOVER (HZ / 10)

/* What is left of a packet to be sent, from one of its slices on. */
struct sending {
	struct rove_qp *qp;
	enum rove_side side;
	const struct rove_packet *whole;
	u32 index;
	u32 end;
};

static void slice_at(const struct sending *sending, u32 index,
		     struct rove_packet *slice)
{
	rove_slice(sending->whole, sending->qp->transport.mtu_shift, index,
		   slice);
}

/* Even a packet that cannot leave must have had a payload. */
static enum rove_result lose(struct sending *sending, enum rove_counter cause)
{
	struct rove_packet slice;
	enum rove_result result;

	slice_at(sending, sending->index, &slice);
	rove_qp_drop(
		sending->qp, cause,
		&sending->qp->engines[sending->side].route.path.destination);
	result = rove_host_check(&slice.payload, slice.length);
	sending->index += result == ROVE_DONE;
	return result;
}

static enum rove_result back_off(struct sending *sending)
{
	struct rove_engine *engine = &sending->qp->engines[sending->side];
	const u64 now = rove_host_now();

	engine->singles = SINGLES;
	if (!engine->refused_since)
		engine->refused_since = now;
	if (now - engine->refused_since > PATIENCE_NS)
		return lose(sending, ROVE_UNSENT_REFUSED);

	rove_host_wake_at(&sending->qp->transport, sending->side,
			  now + BACKOFF_NS);
	return ROVE_BUSY;
}

/* Only a whole's first and last slices differ in size from the others. */
static u32 plan_train(const struct sending *sending,
		      const struct rove_route *route, u32 size)
{
	const u32 left = sending->end - sending->index;
	struct rove_packet second;
	u32 count;

	/* Only RC can mend it, if a queue drops part of a train in silence. */
	if (left == 1 || !rove_is_reliable(sending->whole->service))
		return 1;
	count = min(left,
		    rove_train_room(&sending->qp->device->port, route, size));
	slice_at(sending, sending->index + 1, &second);
	return rove_wire_size(&second) == size ? count : min(count, 2U);
}

static enum rove_result add_packet(struct rove_train *train,
				   const struct rove_packet *packet, u32 size)
{
	const u32 headers = rove_header_size(packet);
	const u32 padding = rove_padding(packet->length);
	u8 *bytes = train->packets + train->size;
	u8 *end = bytes + headers + packet->length;
	enum rove_result result = ROVE_DONE;
	u32 crc;

	rove_build_headers(packet, bytes);
	/* There is room, since the ICRC follows. */
	memset(end, 0, sizeof(u32));
	if (size - ROVE_ICRC_SIZE <= ROVE_SHORT_PACKET) {
		const struct rove_buffer room = rove_bytes(bytes + headers);

		if (packet->length)
			result = rove_host_copy(&room, &packet->payload,
						packet->length);
		crc = rove_begin_icrc(&train->envelope, bytes, size,
				      size - ROVE_ICRC_SIZE);
	} else {
		crc = rove_begin_icrc(&train->envelope, bytes, size, headers);
		result = rove_read_payload(bytes + headers, packet, &crc);
		if (padding)
			crc = rove_host_crc32(crc, end, padding);
	}
	if (unlikely(result != ROVE_DONE))
		return result;

	rove_write_icrc(end + padding, crc);
	train->size += size;
	train->envelope.number++;
	return ROVE_DONE;
}

/* `slice` is the first. The train ends before a longer one. */
static enum rove_result fill_train(const struct sending *sending,
				   struct rove_train *train,
				   struct rove_packet *slice, u32 count)
{
	u32 size = train->first_size;
	enum rove_result result;

	while ((result = add_packet(train, slice, size)) == ROVE_DONE &&
	       train->envelope.number < count) {
		slice_at(sending, sending->index + train->envelope.number,
			 slice);
		size = rove_wire_size(slice);
		if (size > train->first_size)
			break;
	}
	return result;
}

static enum rove_result send_train(struct sending *sending,
				   const struct rove_route *route)
{
	struct rove_engine *engine = &sending->qp->engines[sending->side];
	struct rove_packet slice;
	struct rove_train train;
	enum rove_result result;
	u32 size, count;

	slice_at(sending, sending->index, &slice);
	size = rove_wire_size(&slice);
	if (!rove_packet_fits(route, size))
		return lose(sending, ROVE_UNSENT_TOO_BIG);

	/* After a refusal, or without a long run of free pages, go singly. */
	count = engine->singles ? 1 : plan_train(sending, route, size);
	if (count == 1 ||
	    !rove_start_train(route, count * size, false, &train)) {
		count = 1;
		if (!rove_start_train(route, size, true, &train))
			return back_off(sending);
	}
	train.first_size = size;

	result = fill_train(sending, &train, &slice, count);
	count = train.envelope.number;
	if (!count) {
		kfree_skb(train.skb);
	} else if (rove_send_train(&sending->qp->device->port, route, &train)) {
		engine->refused_since = 0;
		engine->singles -= !!engine->singles;
		sending->index += count;
	} else if (result == ROVE_DONE) {
		result = back_off(sending);
	}
	return result;
}

/* If it cannot leave, that is a loss like any other. */
static noinline void send_twin(const struct sending *sending,
			       const struct rove_route *route)
{
	struct rove_train train;

	if (sending->whole->service != ROVE_RC || route->path.is_local ||
	    !rove_start_train(route, ROVE_TWIN_SIZE, true, &train))
		return;
	rove_build_headers(sending->whole, train.packets);
	rove_seal_twin(&train.envelope, train.packets);
	train.size = ROVE_TWIN_SIZE;
	train.envelope.number = 1;
	rove_send_train(&sending->qp->device->port, route, &train);
}

/*
 * A veth or `lo` leaves a packet with the sending CPU, and one from another CPU
 * could overtake it. Only RC can mend that.
 */
static bool would_overtake(struct rove_engine *engine)
{
	const struct napi_struct *backlog =
		&per_cpu(softnet_data, engine->last_cpu).backlog;

	if (engine->last_cpu != smp_processor_id() &&
	    jiffies - engine->last_sent < LONGEST_HANDOVER &&
	    test_bit(NAPI_STATE_SCHED, &backlog->state))
		return true;
	engine->last_cpu = smp_processor_id();
	engine->last_sent = jiffies;
	return false;
}

static enum rove_result transmit(struct sending *sending,
				 const struct rove_path *path)
{
	struct rove_engine *engine = &sending->qp->engines[sending->side];
	enum rove_result result;

	lockdep_assert_held(&engine->lock);
	if (!rove_is_reliable(sending->whole->service) &&
	    would_overtake(engine)) {
		rove_host_wake_at(&sending->qp->transport, sending->side,
				  rove_host_now() + HANDOVER_NS);
		return ROVE_BUSY;
	}
	if (!rove_update_route(&sending->qp->device->port, &engine->route,
			       path))
		return lose(sending, ROVE_UNSENT_NO_ROUTE);
	result = send_train(sending, &engine->route);
	if (unlikely(sending->whole->traits & ROVE_FLUSH) &&
	    result == ROVE_DONE)
		send_twin(sending, &engine->route);
	return result;
}

static bool goes_directly(const struct rove_qp *qp,
			  const struct rove_path *path, u32 number)
{
	/* A program could change its message once that has been checked. */
	if (number == ROVE_GSI_NUMBER && qp->doorbell)
		return false;
	return path->is_local &&
	       (READ_ONCE(qp->device->direct) || path->lacks_address);
}

static enum rove_result hand_over(struct sending *sending,
				  const struct rove_path *path)
{
	struct rove_arrival arrival = { .source = path->source,
					.destination = path->destination };
	struct rove_qp *qp = sending->qp;
	struct rove_packet packet;
	struct rove_origin origin;
	enum rove_result result;
	bool is_sent;

	slice_at(sending, sending->index, &packet);
	result = rove_host_check(&packet.payload, packet.length);
	if (result != ROVE_DONE)
		return result;

	if (packet.service == ROVE_UD) {
		rove_imagine_origin(path, &packet, &origin);
		packet.origin = &origin;
	}
	is_sent = rove_deliver(&qp->device->port, &arrival, &packet);
	rove_end_arrival(&arrival);
	/* The memory has gone since then. The next attempt finds out how. */
	if (!is_sent) {
		rove_host_wake(&qp->transport, ROVE_REQUESTER);
		return ROVE_BUSY;
	}
	rove_count(&qp->device->port, ROVE_DIRECT_TRANSFERS);
	sending->index++;
	return ROVE_DONE;
}

static enum rove_result send_slices(struct sending *sending)
{
	const struct rove_packet *packet = sending->whole;
	struct rove_qp *qp = sending->qp;
	const struct rove_path *path = &qp->path;
	enum rove_result result;
	bool is_direct;

	if (packet->service == ROVE_UD) {
		path = rove_find_path(qp->device, qp->client.pd,
				      packet->ah_index);
		if (!path)
			return ROVE_BAD_ADDRESS;
		if (packet->length > rove_port_mtu(qp->device))
			return ROVE_TOO_LONG;
	}

	/* UC to an unready peer too: the next message could overtake a packet. */
	is_direct = !rove_is_reliable(packet->service) &&
		    goes_directly(qp, path, packet->qp_number);
	do {
		result = is_direct ? hand_over(sending, path) :
				     transmit(sending, path);
	} while (result == ROVE_DONE && sending->index < sending->end);
	return result;
}

enum rove_result rove_host_transmit(struct rove_transport *transport,
				    enum rove_side side,
				    struct rove_packet *packet)
{
	struct sending sending = { .qp = rove_host_of(transport),
				   .side = side,
				   .whole = packet,
				   .end = rove_slices(packet) };
	const enum rove_result result = send_slices(&sending);

	if (unlikely(result != ROVE_DONE))
		packet->span = sending.index;
	return result;
}

struct rove_transport *rove_host_lock_peer(struct rove_transport *transport)
{
	struct rove_qp *qp = rove_host_of(transport), *peer;
	const struct rove_path *path = &qp->path;

	lockdep_assert_held(&qp->engines[ROVE_REQUESTER].lock);
	if (!goes_directly(qp, path, transport->peer_number))
		return NULL;
	peer = rove_find_qp(qp->device, transport->peer_number);
	if (!peer)
		return NULL;

	spin_lock(&peer->engines[ROVE_RESPONDER].lock);
	if (rove_is_from_peer(&peer->path, &path->source, &path->destination,
			      path->ifindex)) {
		/* sparse cannot follow a lock that is only at times kept. */
		__release(&peer->engines[ROVE_RESPONDER].lock);
		return &peer->transport;
	}
	spin_unlock(&peer->engines[ROVE_RESPONDER].lock);
	return NULL;
}

void rove_host_unlock_peer(struct rove_transport *peer)
{
	spinlock_t *lock = &rove_host_of(peer)->engines[ROVE_RESPONDER].lock;

	__acquire(lock);
	spin_unlock(lock);
}
