// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * FLUSH and ATOMIC WRITE, with which a program commits earlier WRITEs. Neither
 * has local memory. Requests are executed in order, and by a CPU, so there is
 * nothing to wait for.
 */
#include "requester.h"
#include "responder.h"

/* The FLUSH header is one word. */
#define PLACEMENT_MASK 0xf
#define SELECTIVITY_SHIFT 4
#define SELECTIVITY_MASK 0x3

static const char *load_flush(const struct rove_flush_target *flush,
			      struct rove_request *request)
{
	const u32 placement = READ_ONCE(flush->placement);
	const u32 selectivity = READ_ONCE(flush->selectivity);

	request->address = READ_ONCE(flush->address);
	request->rkey = READ_ONCE(flush->rkey);
	request->extent = READ_ONCE(flush->length);
	request->flush_kind = selectivity << SELECTIVITY_SHIFT | placement;
	return rove_is_known_flush(placement, selectivity) ?
		       NULL :
		       "a FLUSH has an unknown type or level";
}

const char *rove_load_placement(const struct rove_send_wqe *wqe,
				struct rove_request *request)
{
	__be64 word;

	if (request->traits & ROVE_FLUSH)
		return load_flush(&wqe->flush, request);

	/* As an operand, its bytes then keep their order on the wire. */
	memcpy(&word, wqe->data, sizeof(word));
	request->operand = be64_to_cpu(word);
	request->address = READ_ONCE(wqe->rdma.address);
	request->rkey = READ_ONCE(wqe->rdma.rkey);
	request->extent = ROVE_ATOMIC_SIZE;
	return NULL;
}

enum rove_verdict rove_execute_flush(struct rove_transport *qp,
				     const struct rove_packet *packet)
{
	const u32 placement = packet->flush_kind & PLACEMENT_MASK;
	const u32 selectivity = packet->flush_kind >> SELECTIVITY_SHIFT &
				SELECTIVITY_MASK;
	const u32 length = packet->remote.length;
	const struct rove_buffer target =
		rove_list(qp, ROVE_USE_REMOTE_FLUSH, &packet->remote, 1, 0);

	if (!rove_is_known_flush(placement, selectivity))
		return rove_invalid(qp, "a FLUSH has an unknown type or level");
	if (placement & ROVE_PLACE_PERSISTENT) {
		rove_host_blame(qp, "no region is persistent");
		return ROVE_FORBIDDEN;
	}
	if (selectivity == ROVE_SELECT_RANGE && length ?
		    !rove_host_allows(&target, length) :
		    !rove_host_allows_key(&target))
		return ROVE_FORBIDDEN;

	/* Every CPU sees the earlier writes before the peer hears of them. */
	smp_mb();
	return ROVE_EXECUTED;
}
