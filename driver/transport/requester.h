/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the files of the requester share. */
#ifndef ROVE_REQUESTER_H
#define ROVE_REQUESTER_H

#include "state.h"

static inline struct rove_request *
rove_request_at(const struct rove_requester *requester, u32 index)
{
	return &requester->requests[index & requester->ring.mask];
}

static inline u32 rove_end_psn(const struct rove_request *request)
{
	return request->first_psn + request->packets;
}

/* So many more PSNs of the request that is being sent have left. */
static inline void rove_pass(struct rove_requester *requester, u32 span)
{
	requester->next += span;
	if (rove_before(requester->unsent, requester->next))
		requester->unsent = requester->next;
	if (requester->next ==
	    rove_end_psn(rove_request_at(requester, requester->sending)))
		requester->sending++;
}

/* The queue stops at the request, which completes so in its turn. */
static inline void rove_fault(struct rove_transport *qp,
			      struct rove_request *request,
			      enum rove_status status, const char *check)
{
	request->status = status;
	rove_host_blame(qp, check);
}

/* request.c */
void rove_load_request(struct rove_transport *qp);
/* For a request without packets, whose turn it is to be sent. */
void rove_run_locally(struct rove_transport *qp);

static inline struct rove_buffer rove_request_data(struct rove_transport *qp,
						   u32 index, u32 offset)
{
	const struct rove_requester *requester = &qp->requester;
	const struct rove_request *request = rove_request_at(requester, index);
	const struct rove_send_wqe *wqe =
		rove_ring_slot(&requester->ring, index);
	enum rove_use use = ROVE_USE_SEND;

	if (request->flags & ROVE_SEND_INLINE)
		return rove_bytes((const u8 *)wqe->data + offset);
	if (request->traits & ROVE_FETCH)
		use = request->traits & ROVE_READ ? ROVE_USE_READ :
						    ROVE_USE_ATOMIC;
	return rove_list(qp, use, wqe->data, request->num_sge, offset);
}

/* placement.c. Returns the check that fails, or NULL. */
const char *rove_load_placement(const struct rove_send_wqe *wqe,
				struct rove_request *request);

static inline u64 *rove_fetch_word(struct rove_requester *requester, u32 psn)
{
	return &requester->fetch_ends[psn % ROVE_WINDOW / 64];
}

/* packet.c. These two are for a PSN that has been sent and not acknowledged. */
u32 rove_find_request(const struct rove_requester *requester, u32 psn);
u32 rove_rest_of_fetch(const struct rove_requester *requester, u32 psn);
/* The PSNs of the next packet: `most`, or fewer, or a fetch's as before. */
u32 rove_next_span(const struct rove_requester *requester, u32 most);
/* The part of a request from `psn` on. It asks for an ACK if it can. */
void rove_describe_packet(struct rove_transport *qp, u32 index, u32 psn,
			  u32 span, struct rove_packet *packet);
enum rove_result rove_check_packet(const struct rove_packet *packet);
void rove_packet_sent(struct rove_transport *qp,
		      const struct rove_packet *packet);

/* completer.c */
void rove_advance(struct rove_transport *qp, u32 psn);
void rove_finish_oldest(struct rove_transport *qp);
void rove_retire(struct rove_transport *qp);
bool rove_flush_requests(struct rove_transport *qp);

/* recovery.c */
#define ROVE_FORBEARANCE 8

static inline void rove_note_progress(struct rove_requester *requester)
{
	if (unlikely(requester->forbears))
		requester->forbearance = ROVE_FORBEARANCE;
	requester->retries = requester->rnr_retries = requester->probes = 0;
	requester->heeded_loss = requester->forbears = false;
	requester->probe_time = 0;
	if (!requester->awaits_receiver)
		requester->deadline = 0;
}

void rove_rewind(struct rove_transport *qp);
/* Before a READ is asked for again. */
void rove_keep_reads_in_order(struct rove_transport *qp);
void rove_heed_loss(struct rove_transport *qp);
void rove_await_receiver(struct rove_transport *qp, u8 rnr_timer);
void rove_check_deadline(struct rove_transport *qp);
/* `has_sent` is for packets that have left for the first time. */
void rove_set_deadline(struct rove_transport *qp, bool has_sent);

/* repair.c */
void rove_begin_repair(struct rove_requester *requester);
/* The same, unless the repair under way has that in hand. */
void rove_repair_gap(struct rove_requester *requester);
/* Returns whether new packets may follow. */
bool rove_send_repairs(struct rove_transport *qp, u32 *spent);
/* Asks for an ACK of all that is under way. Returns whether it could. */
bool rove_repeat_newest(struct rove_transport *qp);

/* response.c. Returns what went wrong with the payload, or ROVE_DONE. */
enum rove_result rove_take_response(struct rove_transport *qp,
				    const struct rove_packet *packet);
/* Takes what came early, as far as the missing answers have arrived. */
void rove_take_early_answers(struct rove_transport *qp);

/* direct.c. Returns false, having done nothing, if the wire must be used. */
bool rove_send_directly(struct rove_transport *qp, struct rove_packet *packet,
			enum rove_result *result);

#endif
