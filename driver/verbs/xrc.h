/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * XRC. A target QP has no PD, CQ or SRQ of its own: each request names an SRQ
 * of its domain, which any process may destroy at any time.
 */
#ifndef ROVE_XRC_H
#define ROVE_XRC_H

#include "qp.h"

/* xrcd.c */
extern const struct ib_device_ops rove_xrc_ops;
/* For a context whose objects have gone. */
void rove_release_file_system(struct rove_context *context);
/* The caller has the handle to itself, as for ROVE_METHOD_OPEN. */
int rove_open_target(struct ib_qp *ib, u32 number);

/* xrc.c. Gives an SRQ its number, and takes its room. */
int rove_add_xrc_srq(struct rove_srq *srq);
/* When this returns, no QP is using the SRQ or its CQ. */
void rove_remove_xrc_srq(struct rove_srq *srq);

/* As their namesakes in host.h, with the target's responder locked. */
bool rove_xrc_take(struct rove_qp *qp, struct rove_receive *receive);
bool rove_xrc_complete(struct rove_qp *qp,
		       const struct rove_completion *completion);

#endif
