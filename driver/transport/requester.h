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

/* request.c */
void rove_load_request(struct rove_transport *qp);
/* For a ROVE_LOCAL request that is the oldest. */
void rove_run_locally(struct rove_transport *qp);
struct rove_buffer rove_request_data(struct rove_transport *qp, u32 index,
				     u32 offset);

/* requester.c */
void rove_next_packet(struct rove_transport *qp, u32 most_psns,
		      struct rove_packet *packet);
enum rove_result rove_check_next(struct rove_transport *qp,
				 const struct rove_packet *packet);
void rove_packet_sent(struct rove_transport *qp,
		      const struct rove_packet *packet);

/* completer.c */
void rove_advance(struct rove_transport *qp, u32 psn);
void rove_finish_oldest(struct rove_transport *qp);
void rove_retire(struct rove_transport *qp);
bool rove_flush_requests(struct rove_transport *qp);

/* recovery.c */
void rove_rewind(struct rove_requester *requester);
void rove_heed_loss(struct rove_transport *qp);
void rove_await_receiver(struct rove_transport *qp, u8 rnr_timer);
void rove_check_deadline(struct rove_transport *qp);
void rove_set_deadline(struct rove_transport *qp);

/* response.c. Returns what went wrong with the payload, or ROVE_DONE. */
enum rove_result rove_take_response(struct rove_transport *qp,
				    const struct rove_packet *packet);

/* direct.c. Returns false, having done nothing, if the wire must be used. */
bool rove_send_directly(struct rove_transport *qp, struct rove_packet *packet,
			enum rove_result *result);

#endif
