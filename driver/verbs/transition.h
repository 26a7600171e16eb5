/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Whether a QP can have a set of attributes, and if not, which is at fault. */
#ifndef ROVE_TRANSITION_H
#define ROVE_TRANSITION_H

#include <rdma/ib_verbs.h>

struct rove_objection {
	/* Zero if there is none. */
	int err;
	/* Its bit in the mask. */
	int field;
	const char *problem;
};

struct rove_objection rove_check_values(const struct ib_qp_attr *attr,
					int mask);
struct rove_objection rove_check_mask(enum ib_qp_state from,
				      enum ib_qp_state to, enum ib_qp_type type,
				      int mask);
/* Tells the program and the tracepoint, and returns the errno. */
int rove_object(const struct ib_qp *qp, struct ib_udata *udata,
		struct rove_objection objection);

#endif
