/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Copies of packets whose turn has not come. */
#ifndef ROVE_HELD_H
#define ROVE_HELD_H

#include "transport.h"

struct rove_held {
	struct rove_held *next;
	struct rove_packet packet;
	struct rove_origin origin;
	u8 payload[];
};

/*
 * Returns NULL if the line or its user has no room. Otherwise the caller copies
 * the payload, and links the packet or frees it.
 */
struct rove_held *rove_new_held(struct rove_transport *qp,
				const struct rove_line *line,
				const struct rove_packet *packet,
				bool is_vital);
void rove_free_held(struct rove_transport *qp, struct rove_held *held);

/* Behind `before`, or first if that is NULL. */
void rove_link_held(struct rove_line *line, struct rove_held *before,
		    struct rove_held *held);
struct rove_held *rove_unlink_first(struct rove_line *line);
void rove_empty_line(struct rove_transport *qp, struct rove_line *line);

/* For a line in the order of PSNs, of packets from the wire. */
void rove_hold_early(struct rove_transport *qp, struct rove_line *line,
		     const struct rove_packet *packet, u32 psn);
void rove_drop_from(struct rove_transport *qp, struct rove_line *line, u32 psn);
/* Unlinks the packet with this PSN, if it is there, and frees older ones. */
struct rove_held *rove_unlink_due(struct rove_transport *qp,
				  struct rove_line *line, u32 psn);

#endif
