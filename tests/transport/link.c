// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A link that loses, repeats, reorders and damages packets. */
#include "simulate.h"

#define LATENCY_NS 10000
/* Usually a few packets' worth, but at times longer than the ACK timeout. */
#define SHORT_DELAY_NS 50000
#define LONG_DELAY_NS 6000000
/* Longer than a responder's patience, and than the ACK timeout. */
#define STALL_NS 6000000
/* Then the link behaves, so that no run fails by bad luck alone. */
#define MERCY_AFTER_RETRIES 3

struct flight {
	struct flight *next;
	struct node *to;
	u64 arrival;
	bool is_damaged;
	u32 size;
	u8 bytes[];
};

struct link link;
static struct flight *flights;

static bool happens(u32 per_thousand)
{
	return nodes[0].qp.requester.retries < MERCY_AFTER_RETRIES &&
	       nodes[1].qp.requester.retries < MERCY_AFTER_RETRIES &&
	       chance(per_thousand);
}

u64 memory_misses(struct node *node)
{
	if (now < node->stall_end)
		return node->stall_end - now;
	if (!chance(link.misses))
		return 0;
	if (happens(link.stalls))
		node->stall_end = now + below(STALL_NS);
	return FAULT_NS;
}

bool has_room_for_packet(bool is_vital)
{
	return (is_vital || !link.holds_nothing) && !happens(link.loss);
}

/* Anywhere that the ICRC covers, the ICRC included. */
static void damage(struct flight *flight)
{
	const u32 unguarded = LOWER_HEADERS + 4;
	const u32 at = LOWER_HEADERS + below(flight->size - LOWER_HEADERS);

	flight->bytes[at] ^= 1 + below(255);
	flight->is_damaged = at != unguarded;
}

static void launch(struct node *to, const u8 *bytes, u32 size, bool is_late)
{
	struct flight *flight = malloc(sizeof(*flight) + size), **place;

	REQUIRE(flight);
	*flight = (struct flight){ .to = to,
				   .arrival = now + LATENCY_NS,
				   .size = size };
	memcpy(flight->bytes, bytes, size);
	if (is_late)
		flight->arrival +=
			below(below(10) ? SHORT_DELAY_NS : LONG_DELAY_NS);
	if (happens(link.corruption))
		damage(flight);

	for (place = &flights; *place && (*place)->arrival <= flight->arrival;)
		place = &(*place)->next;
	flight->next = *place;
	*place = flight;
}

/* rxe would take such an ACK for the answer that it still waits for. */
static void check_ack_names_no_fetch(const struct node *from, const u8 *bytes,
				     u32 size)
{
	const struct rove_responder *responder = &from->qp.responder;
	struct rove_packet packet;

	rove_parse(bytes + LOWER_HEADERS, size - LOWER_HEADERS - ROVE_ICRC_SIZE,
		   &packet);
	if (!(packet.traits & ROVE_ACK) || packet.syndrome != ROVE_SYNDROME_ACK)
		return;
	for (u32 i = 0; i <= responder->answer_mask; i++) {
		const struct rove_answer *answer = &responder->answers[i];

		REQUIRE(((packet.psn - answer->first_psn) & ROVE_24_BITS) >=
			answer->end_psn - answer->first_psn);
	}
}

bool on_transmit(struct node *from, const u8 *bytes, u32 size)
{
	check_ack_names_no_fetch(from, bytes, size);
	if (happens(link.refusal))
		return false;
	if (link.is_cut || happens(link.loss))
		return true;

	launch(from->peer, bytes, size, happens(link.reordering));
	if (happens(link.duplication))
		launch(from->peer, bytes, size, below(2));
	return true;
}

u64 next_arrival(void)
{
	return flights ? flights->arrival : 0;
}

/* Packets that arrive together are at times a train. */
void deliver_next(void)
{
	struct node *to = flights->to;
	const bool is_train = below(2);

	do {
		struct flight *flight = flights;

		flights = flight->next;
		REQUIRE(icrc_is_right(flight->bytes, flight->size) !=
			flight->is_damaged);
		if (!flight->is_damaged)
			deliver_early(to, flight->bytes + LOWER_HEADERS,
				      flight->size - LOWER_HEADERS -
					      ROVE_ICRC_SIZE);
		free(flight);
	} while (is_train && flights && flights->to == to &&
		 flights->arrival <= now);
	end_train(to);
}
