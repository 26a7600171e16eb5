// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * WQE validation: a program writes anything into its send ring at any time,
 * and the peer answers anything, or is a real responder on the direct path.
 */
#include "fuzz.h"

/* Sound to begin with, so that a few changed bytes go a long way. */
static void post(struct node *node)
{
	struct rove_ring *ring = &node->sends;
	struct rove_send_wqe *wqe = rove_ring_slot(ring, ring->index);
	const u32 length = take_number(2);

	*wqe = (struct rove_send_wqe){
		.payload = { .length = length, .num_sge = 1 },
	};
	wqe->opcode = take_number(1) % (ROVE_WR_ATOMIC_WRITE + 2);
	wqe->flags = take_number(1);
	wqe->data[0] = (struct ib_uverbs_sge){ 0, length, KEY_FULL };
	wqe->atomic.rkey = wqe->rdma.rkey = KEY_FULL;
	if (wqe->opcode == ROVE_WR_FLUSH)
		wqe->flush = (struct rove_flush_target){ 0, length, KEY_FULL,
							 ROVE_PLACE_GLOBAL,
							 length % 2 };
	if (node->qp.service == ROVE_UD)
		wqe->datagram.ah_index = AH_INDEX;
	rove_ring_produce(ring, 1);
}

static void scribble(const struct rove_ring *ring)
{
	const u32 size =
		sizeof(*ring->shared) + ((ring->mask + 1) << ring->slot_shift);
	const u32 at = take_number(2) % size;
	const u32 length = take_number(1) % 16;

	take_bytes((u8 *)ring->shared + at, min(length, size - at));
}

static void modify(struct node *node)
{
	struct rove_transport *qp = &node->qp;
	const u32 choice = take_number(1) % 5;

	if (choice == 0) {
		rove_fail(qp);
	} else if (choice == 1) {
		rove_reset(qp);
		rove_open_responder(qp, 0);
		rove_open_requester(qp, node->peer->qp.responder.expected_psn);
	} else if (choice == 2 && qp->requester.phase == ROVE_SENDING) {
		qp->requester.phase = ROVE_DRAINING;
	} else if (choice == 3) {
		qp->requester.phase = ROVE_SENDING;
	} else {
		direct = !direct;
	}
}

static void take_step(struct node *node)
{
	switch (take_number(1) % 7) {
	case 0:
		post(node);
		break;
	case 1:
		scribble(&node->sends);
		break;
	case 2:
		ring_doorbell(node);
		break;
	case 3:
		deliver_from_script(node, node->qp.requester.unacked);
		break;
	case 4:
		receive_from_script(node->peer);
		break;
	case 5:
		disturb_from_script();
		break;
	default:
		modify(node);
	}
}

int LLVMFuzzerTestOneInput(const u8 *input, size_t size)
{
	struct node *node = &nodes[0];
	const struct rove_requester *requester = &node->qp.requester;

	start_script(input, size);
	while (has_input())
		take_step(node);

	rove_fail(&node->qp);
	ring_doorbell(node);
	REQUIRE(requester->ring.index == requester->loaded);
	REQUIRE(completions[0][ROVE_REQUESTER] <= requester->ring.index);
	close_nodes();
	return 0;
}
