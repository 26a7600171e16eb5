// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "uverbs.h"

int glue_open_xrcd(struct ibv_context *context, int fd, int flags,
		   struct glue_xrcd *xrcd)
{
	struct ib_uverbs_open_xrcd request = { .fd = (uint32_t)fd,
					       .oflags = (uint32_t)flags };
	struct ib_uverbs_open_xrcd_resp answer;
	const struct uverbs_command command = {
		.id = IB_USER_VERBS_CMD_OPEN_XRCD,
		.request = GLUE_DATA(request),
		.answer = GLUE_DATA(answer),
	};
	int err = uverbs_execute(context, &command);

	*xrcd = (struct glue_xrcd){ { context }, answer.xrcd_handle };
	return err;
}

int glue_close_xrcd(struct glue_xrcd *xrcd)
{
	return uverbs_destroy_handle(
		xrcd->ibv.context, IB_USER_VERBS_CMD_CLOSE_XRCD, xrcd->handle);
}

int glue_open_qp(struct ibv_context *context,
		 const struct ibv_qp_open_attr *attr, struct ibv_qp *qp)
{
	struct ib_uverbs_open_qp request = {
		.user_handle = (uintptr_t)qp,
		.pd_handle = to_glue_xrcd(attr->xrcd)->handle,
		.qpn = attr->qp_num,
		.qp_type = (uint8_t)attr->qp_type,
	};
	struct ib_uverbs_create_qp_resp answer;
	const struct uverbs_command command = {
		.id = IB_USER_VERBS_CMD_OPEN_QP,
		.request = GLUE_DATA(request),
		.answer = GLUE_DATA(answer),
	};
	int err = uverbs_execute(context, &command);

	*qp = (struct ibv_qp){
		.context = context,
		.handle = answer.qp_handle,
		.qp_num = answer.qpn,
		.qp_type = attr->qp_type,
		.state = IBV_QPS_UNKNOWN,
		.qp_context = attr->comp_mask & IBV_QP_OPEN_ATTR_CONTEXT ?
				      attr->qp_context :
				      NULL,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.cond = PTHREAD_COND_INITIALIZER,
	};
	return err;
}
