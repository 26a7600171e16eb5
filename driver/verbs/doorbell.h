/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How a program asks for a QP's turn, without the cost of a uverbs command. */
#ifndef ROVE_DOORBELL_H
#define ROVE_DOORBELL_H

#include <linux/kref.h>

#include "device.h"

/* One for each context. A descriptor can keep it for longer than either. */
struct rove_doorbell {
	struct kref kref;
	/* NULL once the context has gone. */
	struct rove_device __rcu *device;
};

/* Gives the program a descriptor, if it has left room for the answer. */
int rove_open_doorbell(struct rove_context *context, struct ib_udata *udata);
/* Gives the caller one more. */
int rove_offer_doorbell(struct rove_doorbell *doorbell, struct ib_udata *udata);
void rove_close_doorbell(struct rove_context *context);

/*
 * engine.c. Does a QP's work in the caller, and may sleep. Returns -EIO, or
 * whether a patient caller must ring again.
 */
int rove_ring_doorbell(const struct rove_doorbell *doorbell, u32 number,
		       bool is_patient);

#endif
