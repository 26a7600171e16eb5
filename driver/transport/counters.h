/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What `rdma statistic` shows. docs/driver.md explains each. */
#ifndef ROVE_COUNTERS_H
#define ROVE_COUNTERS_H

#define ROVE_COUNTERS(X)                                  \
	X(SENT_PACKETS, sent_packets)                     \
	X(RECEIVED_PACKETS, received_packets)             \
	X(SENT_TRAINS, sent_trains)                       \
	X(RECEIVED_TRAINS, received_trains)               \
	X(DIRECT_TRANSFERS, direct_transfers)             \
	X(HELD_PACKETS, held_packets)                     \
	X(EARLY_PACKETS, early_packets)                   \
	X(LOSS_PROBES, loss_probes)                       \
	X(REPAIRS, repairs)                               \
	X(ACK_TIMEOUTS, ack_timeouts)                     \
	X(LOSSES_REPORTED, losses_reported)               \
	X(RNR_NAKS_SENT, rnr_naks_sent)                   \
	X(RNR_NAKS_RECEIVED, rnr_naks_received)           \
	X(DUPLICATE_REQUESTS, duplicate_requests)         \
	X(INVALID_REQUESTS, invalid_requests)             \
	X(ACCESS_VIOLATIONS, access_violations)           \
	X(CQ_OVERFLOWS, cq_overflows)                     \
	X(DROP_BAD_IP_HEADER, drop_bad_ip_header)         \
	X(DROP_BAD_LENGTH, drop_bad_length)               \
	X(DROP_BAD_ICRC, drop_bad_icrc)                   \
	X(DROP_FLUSH_TWIN, drop_flush_twin)               \
	X(DROP_BAD_VERSION, drop_bad_version)             \
	X(DROP_BAD_OPCODE, drop_bad_opcode)               \
	X(DROP_BAD_PKEY, drop_bad_pkey)                   \
	X(DROP_BAD_QKEY, drop_bad_qkey)                   \
	X(DROP_BAD_MAD, drop_bad_mad)                     \
	X(DROP_CM_FLOOD, drop_cm_flood)                   \
	X(DROP_FOREIGN_ADDRESS, drop_foreign_address)     \
	X(DROP_FOREIGN_INTERFACE, drop_foreign_interface) \
	X(DROP_FOREIGN_SOURCE, drop_foreign_source)       \
	X(DROP_NO_GROUP, drop_no_group)                   \
	X(DROP_UNKNOWN_QP, drop_unknown_qp)               \
	X(DROP_WRONG_SERVICE, drop_wrong_service)         \
	X(DROP_QP_STATE, drop_qp_state)                   \
	X(DROP_OUT_OF_SEQUENCE, drop_out_of_sequence)     \
	X(DROP_STALE_RESPONSE, drop_stale_response)       \
	X(DROP_NO_RECEIVE, drop_no_receive)               \
	X(DROP_SLOW_FAULT, drop_slow_fault)               \
	X(DROP_BACKLOG_FULL, drop_backlog_full)           \
	X(DROP_NO_MEMORY, drop_no_memory)                 \
	X(UNSENT_NO_ROUTE, unsent_no_route)               \
	X(UNSENT_TOO_BIG, unsent_too_big)                 \
	X(UNSENT_REFUSED, unsent_refused)

#define ROVE_COUNTER_ID(id, name) ROVE_##id,

enum rove_counter {
	ROVE_COUNTERS(ROVE_COUNTER_ID) ROVE_COUNTER_COUNT,
};

/* It and all that follow count packets that were not delivered. */
#define ROVE_FIRST_DROP ROVE_DROP_BAD_IP_HEADER

#endif
