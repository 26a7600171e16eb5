// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "xrc.h"

#include <rdma/ib_user_ioctl_cmds.h>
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

/* It has no queues, and the driver cannot answer. */
static struct rove_qp *make_target(struct ibv_xrcd *xrcd, void *qp_context)
{
	struct ibv_qp_init_attr_ex attr = { .qp_type = IBV_QPT_XRC_RECV,
					    .qp_context = qp_context,
					    .xrcd = xrcd };
	struct rove_qp *qp = calloc(1, sizeof(*qp));
	int err = qp ? glue_create_qp(xrcd->context, &attr, &qp->glue.ibv,
				      (struct glue_data){}) :
		       ENOMEM;

	return err ? rove_fail(qp, err) : qp;
}

struct ibv_qp *rove_create_target(struct ibv_context *context,
				  struct ibv_qp_init_attr_ex *attr)
{
	struct rove_qp *qp;

	if (!(attr->comp_mask & IBV_QP_INIT_ATTR_XRCD) || !attr->xrcd ||
	    attr->xrcd->context != context)
		return rove_refuse_object(EINVAL, "create_qp: xrcd");
	qp = make_target(attr->xrcd, attr->qp_context);
	if (!qp)
		return NULL;
	/* The QP uses neither, but librdmacm reads both back. */
	if (attr->comp_mask & IBV_QP_INIT_ATTR_PD)
		qp->glue.ibv.pd = attr->pd;
	qp->glue.ibv.srq = attr->srq;
	return rove_adopt_qp(qp);
}

struct ibv_qp *rove_open_qp(struct ibv_context *context,
			    struct ibv_qp_open_attr *attr)
{
	struct rove_open_request request = { attr->qp_num };
	const struct glue_question question = { UVERBS_OBJECT_QP,
						ROVE_METHOD_OPEN,
						ROVE_ATTR_HANDLE,
						GLUE_DATA(request) };
	struct rove_qp *qp;
	int err;

	if ((attr->comp_mask & ~IBV_QP_OPEN_ATTR_CONTEXT) != OPEN_FIELDS ||
	    !attr->xrcd || attr->xrcd->context != context ||
	    attr->qp_type != IBV_QPT_XRC_RECV)
		return rove_refuse_object(
			EINVAL, "open_qp: comp_mask, xrcd or qp_type");
	qp = make_target(attr->xrcd, attr->qp_context);
	if (!qp)
		return NULL;
	err = glue_ask_driver(context, question, qp->glue.ibv.handle,
			      (struct glue_data){});
	if (err) {
		glue_destroy_qp(&qp->glue.ibv);
		return rove_fail(qp, err);
	}
	qp->glue.ibv.qp_num = attr->qp_num;
	qp->glue.ibv.state = IBV_QPS_UNKNOWN;
	return rove_adopt_qp(qp);
}
