// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Any packets from the peer, against any receive requests. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *input, size_t size)
{
	struct node *node = &nodes[0];
	const struct rove_responder *responder = &node->qp.responder;
	u32 taken;

	start_script(input, size);
	while (has_input()) {
		const u32 step = take_number(1) % 4;

		if (step == 0)
			receive_from_script(node);
		else if (step == 1)
			disturb_from_script();
		else if (step == 2)
			request_from_script(node);
		else
			deliver_from_script(node, responder->expected_psn);
	}

	/* Each request that was taken completes once, at the latest now. */
	rove_fail(&node->qp);
	wake(node, ROVE_RESPONDER);
	taken = node->srqs[0].shared ?
			node->srqs[0].index + node->srqs[1].index :
			node->receives[0].index;
	REQUIRE(completions[0][ROVE_RESPONDER] == taken);
	REQUIRE(node->events[ROVE_EVENT_LAST_RECEIVE] ==
		!!node->srqs[0].shared);
	close_nodes();
	return 0;
}
