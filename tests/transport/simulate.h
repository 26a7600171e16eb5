/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the simulator's files share. One seed decides everything in a run. */
#ifndef TEST_SIMULATE_H
#define TEST_SIMULATE_H

#include "node.h"

/* simulate.c */
u32 below(u32 bound);

static inline bool chance(u32 per_thousand)
{
	return per_thousand && below(1000) < per_thousand;
}

/* link.c. Chances are per thousand. */
struct link {
	u32 loss;
	u32 duplication;
	u32 reordering;
	u32 corruption;
	u32 refusal;
	u32 misses;
	/* Of the misses. */
	u32 stalls;
	/* Then the ends drop what follows a gap, as rxe and cards do. */
	bool holds_nothing;
	bool is_cut;
};

extern struct link link;

static inline bool link_is_sound(void)
{
	return !(link.loss || link.duplication || link.reordering ||
		 link.corruption);
}

/* Zero if no packet is under way. */
u64 next_arrival(void);
void deliver_next(void);

/* workload.c: what the two programs post, and what they may then see. */
enum mishap {
	NO_MISHAP,
	BAD_LKEY,
	BAD_RKEY,
	SHORT_RECEIVE,
	BAD_RECEIVE_KEY,
	PEER_VANISHES,
	/* Only on XRC. */
	BAD_SRQ,
	MISHAP_COUNT,
};

/* Returns the memory that a node needs. With a mishap, only node 0 sends. */
u32 plan_workload(const struct settings *settings, enum mishap mishap);
void fill_memory(void);
/* Each returns false once it has nothing more to post. */
bool post_sends(struct node *node);
bool post_receives(struct node *node);
void check_outcome(void);

#endif
