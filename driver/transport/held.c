// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "held.h"

/* Room for RC's window. UC and UD have none, and overrun any line. */
#define LINE_SIZE (2U << 20)

static u32 size_of(const struct rove_packet *packet)
{
	return sizeof(struct rove_held) + packet->length;
}

struct rove_held *rove_new_held(struct rove_transport *qp,
				const struct rove_line *line,
				const struct rove_packet *packet, bool is_vital)
{
	struct rove_held *held = NULL;

	if (line->size + size_of(packet) <= LINE_SIZE)
		held = rove_host_allocate(qp, size_of(packet), is_vital);
	if (!held)
		return NULL;

	held->packet = *packet;
	held->packet.payload = rove_bytes(held->payload);
	if (packet->service == ROVE_UD) {
		held->origin = *packet->origin;
		held->packet.origin = &held->origin;
	}
	return held;
}

void rove_free_held(struct rove_transport *qp, struct rove_held *held)
{
	rove_host_free(qp, held, size_of(&held->packet));
}

void rove_link_held(struct rove_line *line, struct rove_held *before,
		    struct rove_held *held)
{
	struct rove_held **place = before ? &before->next : &line->first;

	held->next = *place;
	*place = held;
	if (!held->next)
		line->last = held;
	line->size += size_of(&held->packet);
}

struct rove_held *rove_unlink_first(struct rove_line *line)
{
	struct rove_held *held = line->first;

	line->first = held->next;
	if (!line->first)
		line->last = NULL;
	line->size -= size_of(&held->packet);
	return held;
}

void rove_empty_line(struct rove_transport *qp, struct rove_line *line)
{
	while (line->first)
		rove_free_held(qp, rove_unlink_first(line));
}

/* The last packet that is not later than `psn`. Usually that is the very last. */
static struct rove_held *find_place(const struct rove_line *line, u32 psn)
{
	struct rove_held *before = NULL, *held;

	if (line->last && !rove_before(psn, line->last->packet.psn))
		return line->last;
	for (held = line->first; held && !rove_before(psn, held->packet.psn);
	     held = held->next)
		before = held;
	return before;
}

void rove_hold_early(struct rove_transport *qp, struct rove_line *line,
		     const struct rove_packet *packet, u32 psn)
{
	struct rove_held *before = find_place(line, psn), *held = NULL;

	if (!before || before->packet.psn != psn)
		held = rove_new_held(qp, line, packet, false);
	if (!held) {
		rove_host_count(qp, ROVE_DROP_OUT_OF_SEQUENCE);
		return;
	}
	rove_host_copy(&held->packet.payload, &packet->payload, packet->length);
	held->packet.psn = psn;
	rove_link_held(line, before, held);
	rove_host_count(qp, ROVE_EARLY_PACKETS);
}

void rove_drop_from(struct rove_transport *qp, struct rove_line *line, u32 psn)
{
	struct rove_line kept = {};

	while (line->first && rove_before(line->first->packet.psn, psn))
		rove_link_held(&kept, kept.last, rove_unlink_first(line));
	rove_empty_line(qp, line);
	*line = kept;
}

struct rove_held *rove_unlink_due(struct rove_transport *qp,
				  struct rove_line *line, u32 psn)
{
	while (line->first && rove_before(line->first->packet.psn, psn))
		rove_free_held(qp, rove_unlink_first(line));
	if (line->first && line->first->packet.psn == psn)
		return rove_unlink_first(line);
	return NULL;
}
