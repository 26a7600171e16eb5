/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Each user has a share of what waits for faults, and of device memory. */
#ifndef ROVE_USER_H
#define ROVE_USER_H

#include <linux/atomic.h>
#include <linux/list.h>
#include <linux/uidgid.h>

/* Apart, so that advice holds up no QP. */
enum rove_lane_id {
	ROVE_FAULT_LANE,
	ROVE_ADVICE_LANE,
	ROVE_LANES,
};

/* Under the lock of job.c. */
struct rove_lane {
	struct list_head waiting;
	u32 workers;
	u32 spans;
};

struct rove_user {
	struct list_head link;
	kuid_t uid;
	unsigned long references;

	struct rove_lane lanes[ROVE_LANES];
	/* In bytes, of the packets that wait for faults. */
	atomic_long_t backlog_size;
	/* In bytes, on all devices. */
	atomic_long_t device_memory;
};

/* The caller's. Returns NULL without memory. */
struct rove_user *rove_get_user(void);
/* Takes NULL too. */
void rove_put_user(struct rove_user *user);

#endif
