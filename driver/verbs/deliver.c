// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Gives a packet to its QP, if that may have it. */
#include <rdma/ib_mad.h>

#include "cm.h"
#include "qp.h"

static enum rove_counter admit(const struct rove_qp *qp,
			       const struct rove_arrival *arrival,
			       const struct rove_packet *packet)
{
	if (packet->service != qp->transport.service)
		return ROVE_DROP_WRONG_SERVICE;
	if (qp->attr.qp_state < IB_QPS_RTR)
		return ROVE_DROP_QP_STATE;
	if (qp->entry.number == ROVE_GSI_NUMBER && !rove_is_for_cm(packet))
		return ROVE_DROP_BAD_MAD;
	if (packet->service != ROVE_UD &&
	    !rove_is_from_peer(&qp->path, &arrival->source,
			       &arrival->destination, arrival->ifindex))
		return ROVE_DROP_FOREIGN_SOURCE;
	return ROVE_RECEIVED_PACKETS;
}

/* sparse cannot follow a lock that is kept between calls. */
static bool lock_side(struct rove_device *device, struct rove_arrival *arrival,
		      u32 number, enum rove_side side)
{
	if (arrival->qp && arrival->qp->entry.number == number &&
	    arrival->side == side)
		return true;

	rove_end_arrival(arrival);
	arrival->qp = rove_find_qp(device, number);
	if (!arrival->qp)
		return false;
	arrival->side = side;
	arrival->is_admitted = false;
	spin_lock(&arrival->qp->engines[side].lock);
	__release(&arrival->qp->engines[side].lock);
	return true;
}

static void unlock_side(struct rove_arrival *arrival)
{
	spinlock_t *lock = &arrival->qp->engines[arrival->side].lock;

	arrival->qp = NULL;
	__acquire(lock);
	spin_unlock(lock);
}

static __always_inline bool deliver(struct rove_port *port,
				    struct rove_arrival *arrival,
				    const struct rove_packet *packet)
{
	const bool is_response = packet->traits & ROVE_RESPONSE;
	enum rove_counter verdict = ROVE_DROP_UNKNOWN_QP;

	lockdep_assert_in_softirq();
	if (lock_side(container_of(port, struct rove_device, port), arrival,
		      packet->qp_number,
		      is_response ? ROVE_REQUESTER : ROVE_RESPONDER))
		verdict = admit(arrival->qp, arrival, packet);
	if (unlikely(verdict != ROVE_RECEIVED_PACKETS)) {
		if (arrival->qp)
			rove_qp_drop(arrival->qp, verdict, &arrival->source);
		else
			rove_drop(port, verdict, packet->qp_number,
				  &arrival->source);
		return true;
	}

	arrival->is_admitted = true;
	if (!is_response)
		return rove_deliver_request(&arrival->qp->transport, packet);
	rove_deliver_response(&arrival->qp->transport, packet);
	return true;
}

/* A local sender can still change the page that it has spliced to UDP. */
static noinline void deliver_copy(struct rove_port *port,
				  struct rove_arrival *arrival,
				  const struct rove_packet *packet)
{
	struct rove_packet copy = *packet;
	u8 mad[IB_MGMT_MAD_SIZE];

	memcpy(mad, packet->payload.bytes, sizeof(mad));
	copy.payload = rove_bytes(mad);
	if (rove_is_for_cm(&copy) && !rove_cm_has_room(port, arrival))
		rove_drop(port, ROVE_DROP_CM_FLOOD, ROVE_GSI_NUMBER,
			  &arrival->source);
	else
		deliver(port, arrival, &copy);
}

bool rove_deliver(struct rove_port *port, struct rove_arrival *arrival,
		  const struct rove_packet *packet)
{
	if (likely(packet->qp_number != ROVE_GSI_NUMBER) ||
	    packet->length != IB_MGMT_MAD_SIZE ||
	    packet->payload.use != ROVE_USE_BYTES)
		return deliver(port, arrival, packet);
	deliver_copy(port, arrival, packet);
	return true;
}

void rove_end_arrival(struct rove_arrival *arrival)
{
	if (!arrival->qp)
		return;
	if (arrival->is_admitted)
		rove_end_delivery(&arrival->qp->transport, arrival->side);
	unlock_side(arrival);
}
