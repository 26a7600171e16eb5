/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The transport's native host: QPs with rings and memory, and a clock. */
#ifndef TEST_NODE_H
#define TEST_NODE_H

#include <stdio.h>
#include <stdlib.h>

#include "driver/transport/icrc.h"
#include "driver/transport/transport.h"

#define REQUIRE(condition)                                                 \
	do {                                                               \
		if (!(condition)) {                                        \
			fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, \
				__LINE__, #condition);                     \
			abort();                                           \
		}                                                          \
	} while (0)

/* Both keys cover a node's whole memory, whose addresses start at zero. */
#define KEY_FULL 1
#define KEY_READ_ONLY 2
/* On XRC, SRQs are numbered from zero, and each has a PD with its own keys. */
#define SRQS 2
#define KEY_OF(key, srq) ((key) + 2 * (srq))
#define FAULT_NS 30000
#define AH_INDEX 1
#define QKEY 7
#define MAX_SGE 3
#define MAX_INLINE 48

#define LOWER_HEADERS (ROVE_IPV4_SIZE + ROVE_UDP_SIZE)
#define LONGEST_PACKET (LOWER_HEADERS + 64 + ROVE_MAX_MTU)

struct settings {
	enum rove_service service;
	u32 mtu_shift;
	/* Of each ring; a power of two. */
	u32 slots;
	/* The same, for READs and atomics. */
	u32 fetches;
	u32 memory_size;
	bool on_srq;
};

struct node {
	struct rove_transport qp;
	struct node *peer;
	/* The program's ends. */
	struct rove_ring sends;
	struct rove_ring receives[SRQS];
	struct rove_ring srqs[SRQS];
	/* Those from here on have gone. */
	u32 srq_count;
	/* Whose keys the responder has. */
	u32 keys_srq;
	u8 *memory;
	u32 memory_size;
	/* For each side; zero for none. */
	u64 wake_time[2];
	u64 alarm;
	/* What the transport is told of its CQ. */
	u32 unpolled;
	/* Until then, all of its memory misses. */
	u64 stall_end;
	/* The sides that a train has reached. */
	bool is_delivering[2];
	u32 counters[ROVE_COUNTER_COUNT];
	u32 events[ROVE_EVENT_FATAL + 1];
};

extern struct node nodes[2];
extern u64 now;
extern bool direct;

/* Makes both nodes, connected and ready to send. */
void open_nodes(const struct settings *settings, const u32 psns[2]);
void close_nodes(void);

u64 wake_time(const struct node *node, enum rove_side side);
bool icrc_is_right(const u8 *ip, u32 size);

/* These call the transport as the driver does, and check its state after. */
void ring_doorbell(struct node *node);
void wake(struct node *node, enum rove_side side);
/* `bytes` run from the BTH to the padding. */
void deliver(struct node *node, const u8 *bytes, u32 size);
/* As that, for a packet that others may follow in a train. */
void deliver_early(struct node *node, const u8 *bytes, u32 size);
void end_train(struct node *node);

/* The program provides the rest. */
/* For how many nanoseconds an access must wait, if at all. */
u64 memory_misses(struct node *node);
bool has_room_for_packet(bool is_vital);
/* A bind, with its new key, or an invalidation. Returns false to refuse. */
bool on_window(struct node *node, enum rove_side side, u32 key);
/* Takes a whole IPv4 packet, or returns false if the link is busy. */
bool on_transmit(struct node *from, const u8 *bytes, u32 size);
/* Returns false for a CQ that has overflowed. */
bool on_completion(struct node *node, enum rove_side side,
		   const struct ib_uverbs_wc *wc);

#endif
