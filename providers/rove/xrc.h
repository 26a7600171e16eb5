/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* XRC domains and target QPs. */
#ifndef ROVE_XRC_H
#define ROVE_XRC_H

#include "context.h"

struct ibv_xrcd *rove_open_xrcd(struct ibv_context *context,
				struct ibv_xrcd_init_attr *attr);
int rove_close_xrcd(struct ibv_xrcd *xrcd);
struct ibv_qp *rove_create_target(struct ibv_context *context,
				  struct ibv_qp_init_attr_ex *attr);
struct ibv_qp *rove_open_qp(struct ibv_context *context,
			    struct ibv_qp_open_attr *attr);

#endif
