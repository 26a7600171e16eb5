/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * One QP's protocol state, and the events that move it.
 *
 * The requester sends the QP's requests and takes their responses. The
 * responder takes the peer's requests and answers them. The host has a lock for
 * each, and holds both to change anything outside the two.
 *
 * A run or wake that returns `true` has spent its budget: the host drops the
 * lock, lets others run, and then runs that side again.
 */
#ifndef ROVE_TRANSPORT_H
#define ROVE_TRANSPORT_H

#include "host.h"
#include "pace.h"
#include "ring.h"

#define ROVE_MAX_SGE 32
/* The packets of one turn, of one direct copy, and of one READ request. */
#define ROVE_BURST 64U
/* The requests that one turn flushes. */
#define ROVE_FLUSH_BURST 4096
#define ROVE_RETRY_FOR_EVER 7

/* A send request, copied from the ring and checked. Its data stays there. */
struct rove_request {
	u64 wr_id;
	union {
		struct {
			u64 address;
			u64 operand;
			union {
				u64 compare;
				/* The remote length, if there is no local one. */
				u32 extent;
			};
			u32 rkey;
			u32 srq_number;
		};
		struct {
			u32 ah_index;
			u32 qp_number;
			u32 qkey;
		};
	};
	union {
		__be32 immediate;
		u32 invalidate_key;
		u32 flush_kind;
	};
	u32 length;
	u32 first_psn;
	u32 packets;
	u16 traits;
	u8 flags;
	u8 num_sge;
	u8 wc_opcode;
	/* An error stops the queue here, and is reported in its turn. */
	u8 status;
};

enum rove_phase {
	ROVE_CLOSED,
	ROVE_SENDING,
	ROVE_DRAINING,
	ROVE_DRAINED,
	/* After an error, on a QP without ACKs. Its responder goes on. */
	ROVE_HALTED,
};

/* Copies of packets, in the order in which they are to be used. */
struct rove_line {
	struct rove_held *first;
	struct rove_held *last;
	u32 size;
};

/* PSNs: start <= next <= end. */
struct rove_repair {
	u32 start;
	u32 next;
	u32 end;
	u32 size;
	/* It is over when all before this has arrived. */
	u32 until;
	bool is_on;
	bool is_for_answers;
	/* The peer drops what follows a gap, so new packets would be wasted. */
	bool holds_back;
};

struct rove_requester {
	/* Settings. */
	struct rove_ring ring;
	/* One for each slot of the ring. */
	struct rove_request *requests;
	u32 max_sge;
	u32 max_inline;
	u8 max_fetches;
	u8 timeout;
	u8 max_retries;
	u8 max_rnr_retries;
	bool signals_all;
	bool reports_drain;

	/* State, which a reset clears from here on. */
	enum rove_phase phase;
	/* Requests: ring.index <= sending <= loaded. */
	u32 sending;
	u32 loaded;
	/* PSNs: unacked <= next <= unsent <= unassigned. */
	u32 unacked;
	u32 next;
	u32 unsent;
	u32 unassigned;
	/* Requests of ROVE_FETCH, from `unacked` up to `next`. */
	u8 fetches;
	/* The PSNs that have left since one asked for an ACK. */
	u8 unasked;
	/* Set with a doorbell: the program will ring again for that ACK. */
	bool is_patient;
	/* A bit for each PSN in the window at which such a request ends. */
	u64 fetch_ends[ROVE_WINDOW / 64];
	struct rove_pace pace;

	/* An answer is missing, but the peer has come as far as `executed`. */
	bool lacks_answer;
	u32 executed;
	struct rove_line early;
	/* Of a READ that is being read anew. No later one's data may be older. */
	u32 reread_end;
	/* A NAK that is for after the missing answer; zero for none. */
	u8 later_syndrome;
	u32 later_psn;
	struct rove_repair repair;
	/* Where the last reported loss was, in case that turns out false. */
	u32 suspect_psn;
	/* For how many more gaps to allow that the link only reorders. */
	u8 forbearance;

	/* Since the last progress. */
	u8 retries;
	u8 rnr_retries;
	u8 probes;
	bool heeded_loss;
	bool forbears;

	bool awaits_memory;
	bool awaits_receiver;
	/* Of the ACK timer or the RNR wait; zero for none. */
	u64 deadline;
	/* When to probe, or to stop forbearing; zero for none. */
	u64 probe_time;
};

/* A receive request, copied from its ring. */
struct rove_receive {
	u64 wr_id;
	u32 length;
	u8 num_sge;
	bool is_malformed;
	/* The host's, with room for the longest that the ring may hold. */
	struct ib_uverbs_sge *list;
};

/* What a request of ROVE_FETCH is owed, kept in case it is repeated. */
struct rove_answer {
	union {
		struct ib_uverbs_sge range;
		u64 original;
	};
	u32 first_psn;
	u32 end_psn;
	/* The part that was last asked for, which `range` describes. */
	u32 start_psn;
	u32 next_psn;
	u32 stop_psn;
	u32 srq_number;
	u32 msn : 24;
	bool is_atomic : 1;
	bool never_finished : 1;
};

struct rove_responder {
	/* Settings. The ring has no memory if the QP is on a shared queue. */
	struct rove_ring ring;
	u32 max_sge;
	/* A power of two of them, zeroed at first. */
	struct rove_answer *answers;
	u32 answer_mask;
	/* ROVE_WRITE and ROVE_FETCH, as far as they are enabled. */
	u16 allowed;
	u8 rnr_timer;
	/* Meaningful while `holds_receive` is set. */
	struct rove_receive receive;

	/* State, which a reset clears from here on. */
	bool is_open;
	bool reports_first_request;
	bool peer_flushes;
	u32 expected_psn;
	u32 msn;
	/* ROVE_SEND or ROVE_WRITE, between a message's packets. */
	u16 message;
	u32 offset;
	struct ib_uverbs_sge write_range;
	/* On XRC, of that message and of the receive that is held. */
	u32 srq_number;

	/* Only the answers from `answering` up to `answered` can be due. */
	u32 answering;
	u32 answered;
	/* The ACK or NAK that is to follow them; zero for none. */
	u8 syndrome;
	/* Of an ACK. A NAK has `expected_psn`. */
	u32 ack_psn;
	bool awaits_retry;
	/* That retry is to fill a gap, and these have come after it. */
	bool has_gap;
	struct rove_line early;
	bool error_is_reported;
	bool has_flushed;

	/* While the next request waits for memory; else zero. */
	u64 patience_ends;
	struct rove_line backlog;
	/* The QP that waits with it, on the direct path; else zero. */
	u32 direct_sender;
	/* Once it has waited in vain, the RNR timer that we gave; else zero. */
	u8 pause;

	bool holds_receive;
};

struct rove_transport {
	u32 number;
	u32 peer_number;
	u32 qkey;
	u8 service;
	u8 mtu_shift;
	/* The error state, which either side may enter under its own lock. */
	bool failed;
	struct rove_requester requester;
	struct rove_responder responder;
};

static inline bool rove_has_failed(const struct rove_transport *qp)
{
	return READ_ONCE(qp->failed);
}

/* With both locks. A reset discards requests and keeps the settings. */
void rove_reset(struct rove_transport *qp);
void rove_open_responder(struct rove_transport *qp, u32 psn);
void rove_open_requester(struct rove_transport *qp, u32 psn);

/* With either lock. Both sides flush when they next run. */
void rove_fail(struct rove_transport *qp);

/* After a doorbell or a change of phase. */
bool rove_run_requester(struct rove_transport *qp);
/* The same, but it also looks at the time. */
bool rove_wake_requester(struct rove_transport *qp);
/* Sends what the responder owes and works off its backlog, or flushes it. */
bool rove_wake_responder(struct rove_transport *qp);

/*
 * For a packet of the QP's service, from a sender that the host accepts. After
 * one or several, and before it drops the lock, the host ends their delivery.
 */
void rove_deliver_response(struct rove_transport *qp,
			   const struct rove_packet *packet);
/* Returns false if the payload was the sender's memory, and could not be read. */
bool rove_deliver_request(struct rove_transport *qp,
			  const struct rove_packet *packet);
/* Sends what they call for, such as one ACK. Past its budget, wakes the side. */
void rove_end_delivery(struct rove_transport *qp, enum rove_side side);

bool rove_can_request(enum rove_service service, u32 opcode);
/* Returns false if the ring is empty. */
bool rove_take_receive(struct rove_ring *ring, u32 max_sge,
		       struct rove_receive *receive);

#endif
