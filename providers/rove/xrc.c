// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "xrc.h"

#include <stdlib.h>

#include "qp.h"

#define XRCD_FIELDS (IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS)
#define OPEN_FIELDS \
	(IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE)

struct ibv_xrcd *rove_open_xrcd(struct ibv_context *context,
				struct ibv_xrcd_init_attr *attr)
{
	struct glue_xrcd *xrcd;
	int err;

	if (attr->comp_mask != XRCD_FIELDS)
		return rove_refuse_object(EINVAL, "open_xrcd: comp_mask");
	xrcd = malloc(sizeof(*xrcd));
	err = xrcd ? glue_open_xrcd(context, attr->fd, attr->oflags, xrcd) :
		     ENOMEM;
	return err ? rove_fail(xrcd, err) : &xrcd->ibv;
}

int rove_close_xrcd(struct ibv_xrcd *ibv)
{
	struct glue_xrcd *xrcd = to_glue_xrcd(ibv);
	int err = glue_close_xrcd(xrcd);

	if (!err)
		free(xrcd);
	return err;
}

struct ibv_qp *rove_open_qp(struct ibv_context *context,
			    struct ibv_qp_open_attr *attr)
{
	struct rove_qp *qp;
	int err;

	if ((attr->comp_mask & ~IBV_QP_OPEN_ATTR_CONTEXT) != OPEN_FIELDS ||
	    !attr->xrcd || attr->qp_type != IBV_QPT_XRC_RECV)
		return rove_refuse_object(
			EINVAL, "open_qp: comp_mask, xrcd or qp_type");
	qp = calloc(1, sizeof(*qp));
	err = qp ? glue_open_qp(context, attr, &qp->glue.ibv) : ENOMEM;
	return err ? rove_fail(qp, err) : rove_adopt_qp(qp);
}
