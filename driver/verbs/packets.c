// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Carries packets between QPs and the network, or straight to another QP. */
#include <net/ipv6.h>
#include <rdma/ib_mad.h>

#include "ah.h"
#include "qp.h"

/*
 * A full queue gets time to drain, since UC and UD could not make up for the
 * loss. An interface that takes nothing for this long is losing packets.
 */
#define BACKOFF_NS NSEC_PER_MSEC
#define PATIENCE_NS (250 * NSEC_PER_MSEC)

static bool is_from_peer(const struct rove_path *path,
			 const struct in6_addr *source,
			 const struct in6_addr *destination, int ifindex)
{
	return ipv6_addr_equal(&path->destination, source) &&
	       ipv6_addr_equal(&path->source, destination) &&
	       (!ifindex || ifindex == path->ifindex);
}

/*
 * The MAD layer logs each message that it dislikes, and never replaces a
 * receive that has failed. Over RoCE, only the connection manager needs it.
 */
static bool is_for_cm(const struct rove_packet *packet)
{
	const struct ib_mad_hdr *mad = packet->payload.bytes;

	if (packet->length != IB_MGMT_MAD_SIZE)
		return false;
	/* It has come directly, and so from the kernel. */
	if (packet->payload.use != ROVE_USE_BYTES)
		return true;
	return mad->base_version == IB_MGMT_BASE_VERSION &&
	       mad->mgmt_class == IB_MGMT_CLASS_CM &&
	       mad->method == IB_MGMT_METHOD_SEND;
}

static enum rove_counter admit(const struct rove_qp *qp,
			       const struct rove_arrival *arrival,
			       const struct rove_packet *packet)
{
	if (packet->service != qp->transport.service)
		return ROVE_DROP_WRONG_SERVICE;
	if (qp->attr.qp_state < IB_QPS_RTR)
		return ROVE_DROP_QP_STATE;
	if (qp->entry.number == ROVE_GSI_NUMBER && !is_for_cm(packet))
		return ROVE_DROP_BAD_MAD;
	if (packet->service != ROVE_UD &&
	    !is_from_peer(&qp->path, &arrival->source, &arrival->destination,
			  arrival->ifindex))
		return ROVE_DROP_FOREIGN_SOURCE;
	return ROVE_RECEIVED_PACKETS;
}

bool rove_deliver(struct rove_port *port, const struct rove_arrival *arrival,
		  const struct rove_packet *packet)
{
	struct rove_device *device =
		container_of(port, struct rove_device, port);
	struct rove_qp *qp = rove_find_qp(device, packet->qp_number);
	const bool is_response = packet->traits & ROVE_RESPONSE;
	const enum rove_side side = is_response ? ROVE_REQUESTER :
						  ROVE_RESPONDER;
	enum rove_counter verdict;
	bool is_sent = true;

	lockdep_assert_in_softirq();
	if (!qp) {
		rove_count(port, ROVE_DROP_UNKNOWN_QP);
		return true;
	}

	spin_lock(&qp->engines[side].lock);
	verdict = admit(qp, arrival, packet);
	if (verdict != ROVE_RECEIVED_PACKETS)
		rove_count(port, verdict);
	else if (is_response)
		rove_deliver_response(&qp->transport, packet);
	else
		is_sent = rove_deliver_request(&qp->transport, packet);
	spin_unlock(&qp->engines[side].lock);
	return is_sent;
}

/* Even a packet that cannot leave must have had a payload. */
static enum rove_result lose(struct rove_qp *qp,
			     const struct rove_packet *packet,
			     enum rove_counter cause)
{
	rove_count(&qp->device->port, cause);
	return rove_host_check(&packet->payload, packet->length);
}

static enum rove_result back_off(struct rove_qp *qp, enum rove_side side,
				 const struct rove_packet *packet)
{
	struct rove_engine *engine = &qp->engines[side];
	const u64 now = rove_host_now();

	if (!engine->refused_since)
		engine->refused_since = now;
	if (now - engine->refused_since > PATIENCE_NS)
		return lose(qp, packet, ROVE_UNSENT_REFUSED);

	rove_host_wake_at(&qp->transport, side, now + BACKOFF_NS);
	return ROVE_BUSY;
}

static enum rove_result transmit(struct rove_qp *qp, enum rove_side side,
				 const struct rove_path *path,
				 const struct rove_packet *packet)
{
	struct rove_engine *engine = &qp->engines[side];
	struct rove_port *port = &qp->device->port;
	struct rove_buffer payload;
	enum rove_result result;
	struct sk_buff *skb;
	void *room;

	lockdep_assert_held(&engine->lock);
	if (!rove_update_route(port, &engine->route, path))
		return lose(qp, packet, ROVE_UNSENT_NO_ROUTE);
	if (!rove_packet_fits(&engine->route, packet))
		return lose(qp, packet, ROVE_UNSENT_TOO_BIG);

	skb = rove_start_packet(&engine->route, packet, &room);
	if (!skb)
		return back_off(qp, side, packet);

	payload = rove_bytes(room);
	result = rove_host_copy(&payload, &packet->payload, packet->length);
	if (result != ROVE_DONE) {
		kfree_skb(skb);
		return result;
	}
	if (!rove_send_packet(port, &engine->route, skb))
		return back_off(qp, side, packet);
	engine->refused_since = 0;
	return ROVE_DONE;
}

static bool goes_directly(const struct rove_qp *qp,
			  const struct rove_path *path, u32 number)
{
	/* A program could change its message after is_for_cm() has seen it. */
	if (number == ROVE_GSI_NUMBER && qp->is_users)
		return false;
	return path->is_local && READ_ONCE(qp->device->direct);
}

static enum rove_result hand_over(struct rove_qp *qp,
				  const struct rove_path *path,
				  const struct rove_packet *sent)
{
	const struct rove_arrival arrival = {
		.source = path->source, .destination = path->destination
	};
	struct rove_packet packet = *sent;
	struct rove_origin origin;
	enum rove_result result;

	result = rove_host_check(&packet.payload, packet.length);
	if (result != ROVE_DONE)
		return result;

	if (packet.service == ROVE_UD) {
		rove_imagine_origin(path, &packet, &origin);
		packet.origin = &origin;
	}
	/* The memory has gone since then. The next attempt finds out how. */
	if (!rove_deliver(&qp->device->port, &arrival, &packet)) {
		rove_host_wake(&qp->transport, ROVE_REQUESTER);
		return ROVE_BUSY;
	}
	rove_count(&qp->device->port, ROVE_DIRECT_TRANSFERS);
	return ROVE_DONE;
}

enum rove_result rove_host_transmit(struct rove_transport *transport,
				    enum rove_side side,
				    const struct rove_packet *packet)
{
	struct rove_qp *qp = rove_host_of(transport);
	const struct rove_path *path = &qp->path;

	if (transport->service == ROVE_UD) {
		path = rove_find_path(qp->device, qp->client.pd,
				      packet->ah_index);
		if (!path)
			return ROVE_BAD_ADDRESS;
		if (packet->length > rove_port_mtu(qp->device))
			return ROVE_TOO_LONG;
	}
	/* UC to an unready peer too: the next message could overtake a packet. */
	if (transport->service != ROVE_RC &&
	    goes_directly(qp, path, packet->qp_number))
		return hand_over(qp, path, packet);
	return transmit(qp, side, path, packet);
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
	if (is_from_peer(&peer->path, &path->source, &path->destination,
			 path->ifindex)) {
		if (peer->transport.service != ROVE_RC ||
		    peer->transport.peer_number == transport->number)
			peer->direct_sender = transport->number;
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
