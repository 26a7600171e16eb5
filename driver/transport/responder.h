/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the files of the responder share. */
#ifndef ROVE_RESPONDER_H
#define ROVE_RESPONDER_H

#include "state.h"

#define ROVE_LONGEST_PATIENCE_NS 1000000000ULL

/* What came of a request. Each service has its own way to tell the sender. */
enum rove_verdict {
	ROVE_EXECUTED,
	/* A direct sender's own memory failed it. Nothing has changed. */
	ROVE_NOT_SENT,
	/* It must wait, usually for memory, and can be tried again. */
	ROVE_MISSED,
	/* It has waited for as long as it may. */
	ROVE_TOO_SLOW,
	ROVE_NO_RECEIVE,
	ROVE_INVALID,
	ROVE_FORBIDDEN,
	/* The receive request is at fault, and has completed so. */
	ROVE_BAD_RECEIVE,
};

static inline bool rove_is_refusing(const struct rove_responder *responder)
{
	return responder->syndrome > ROVE_SYNDROME_SEQUENCE;
}

static inline bool rove_takes_requests(const struct rove_transport *qp)
{
	return qp->responder.is_open && !rove_has_failed(qp) &&
	       !rove_is_refusing(&qp->responder);
}

static inline bool rove_owes_response(const struct rove_responder *responder)
{
	return responder->syndrome ||
	       responder->answering != responder->answered;
}

/* Between two messages, of which the last needed no second attempt. */
static inline bool rove_is_at_rest(const struct rove_responder *responder)
{
	return !(responder->message | responder->reports_first_request |
		 responder->awaits_retry | responder->patience_ends |
		 responder->pause);
}

static inline enum rove_verdict rove_invalid(struct rove_transport *qp,
					     const char *check)
{
	rove_host_blame(qp, check);
	return ROVE_INVALID;
}

/* responder.c */
enum rove_verdict rove_respond(struct rove_transport *qp,
			       const struct rove_packet *packet);

/* backlog.c */
bool rove_may_wait(struct rove_transport *qp);
u8 rove_next_pause(struct rove_responder *responder);
/* Returns false if the payload could not be read. */
bool rove_hold(struct rove_transport *qp, const struct rove_packet *packet);
/* Returns whether a packet has left the backlog. */
bool rove_replay(struct rove_transport *qp);
void rove_drop_backlog(struct rove_transport *qp);

/* execute.c */
enum rove_verdict rove_execute(struct rove_transport *qp,
			       const struct rove_packet *packet);

/* placement.c */
enum rove_verdict rove_execute_flush(struct rove_transport *qp,
				     const struct rove_packet *packet);

/* receive.c */
/* For a request on XRC, before it is executed. */
enum rove_verdict rove_choose_srq(struct rove_transport *qp,
				  const struct rove_packet *packet);
bool rove_claim_receive(struct rove_transport *qp);
void rove_fail_receive(struct rove_transport *qp, enum rove_status status);
bool rove_finish_receive(struct rove_transport *qp,
			 const struct rove_packet *last, u32 length);
bool rove_flush_receives(struct rove_transport *qp);

/* answer.c */
bool rove_can_answer(const struct rove_responder *responder);
u32 rove_owe_answer(struct rove_transport *qp, const struct rove_packet *packet,
		    u64 original);
void rove_repeat_answer(struct rove_transport *qp,
			const struct rove_packet *packet, u32 psn);
bool rove_next_response(struct rove_transport *qp, u32 most_psns,
			struct rove_packet *packet);
/* Takes what came of sending it, and returns whether the next may follow. */
bool rove_response_sent(struct rove_transport *qp,
			const struct rove_packet *packet,
			enum rove_result result);

#endif
