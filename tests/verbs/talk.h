/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Two processes in checked traffic, until something befalls them. In each round
 * the owner drops its pages and binds a window over them. The user writes and
 * reads them, adds to a word, and invalidates the window. All is on demand.
 */
#ifndef TEST_TALK_H
#define TEST_TALK_H

#include "paging.h"

/* ACK timeouts, for two seconds of retries and for seventeen. */
#define IMPATIENT 16
#define PATIENT 19

/* In memory that the test shares with both. */
struct talker {
	pid_t pid;
	uint32_t qp_num;
	uint64_t address;
	uint32_t rkey;
	_Atomic bool is_ready;
	_Atomic long rounds;
	/* A bit for each type that it has had. */
	_Atomic uint32_t events;

	/* It has met an error, and found no wrong byte after it. */
	_Atomic bool has_ended;
	/* Of its first failed send, unless that was a flush. */
	enum ibv_wc_status status;

	_Atomic bool must_overflow;
	_Atomic bool must_exit;
};

extern struct talker *owner, *user;

/* Both return once some rounds have passed. The user is on spare0. */
void start_talk(const char *owners_device, uint8_t timeout);
void await_progress(void);

void await_status(const struct talker *talker, enum ibv_wc_status status);
void await_talker_event(const struct talker *talker, enum ibv_event_type type);
void kill_talker(struct talker *talker);
void end_talk(void);

#endif
