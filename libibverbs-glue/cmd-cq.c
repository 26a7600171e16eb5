// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "uverbs.h"

int glue_create_cq(struct ibv_context *context,
		   const struct ibv_cq_init_attr_ex *attr, struct ibv_cq *cq,
		   struct glue_data driver_answer)
{
	struct ib_uverbs_create_cq request = {
		.user_handle = (uintptr_t)cq,
		.cqe = attr->cqe,
		.comp_vector = attr->comp_vector,
		.comp_channel = attr->channel ? attr->channel->fd : -1,
	};
	struct ib_uverbs_create_cq_resp answer;
	const struct uverbs_command command = {
		.id = IB_USER_VERBS_CMD_CREATE_CQ,
		.request = GLUE_DATA(request),
		.answer = GLUE_DATA(answer),
		.driver_answer = driver_answer,
	};
	int err = uverbs_execute(context, &command);

	cq->context = context;
	cq->handle = answer.cq_handle;
	cq->cqe = (int)answer.cqe;
	return err;
}

int glue_resize_cq(struct ibv_cq *cq, int entries,
		   struct glue_data driver_answer)
{
	struct ib_uverbs_resize_cq request = { .cq_handle = cq->handle,
					       .cqe = (uint32_t)entries };
	struct ib_uverbs_resize_cq_resp answer;
	const struct uverbs_command command = {
		.id = IB_USER_VERBS_CMD_RESIZE_CQ,
		.request = GLUE_DATA(request),
		.answer = GLUE_DATA(answer),
		.driver_answer = driver_answer,
	};
	int err = uverbs_execute(cq->context, &command);

	if (!err)
		cq->cqe = (int)answer.cqe;
	return err;
}

int glue_req_notify_cq(struct ibv_cq *cq, int solicited_only)
{
	struct ib_uverbs_req_notify_cq request = {
		.cq_handle = cq->handle,
		.solicited_only = !!solicited_only,
	};
	const struct uverbs_command command = {
		.id = IB_USER_VERBS_CMD_REQ_NOTIFY_CQ,
		.request = GLUE_DATA(request),
	};

	return uverbs_execute(cq->context, &command);
}

int glue_destroy_cq(struct ibv_cq *cq)
{
	struct ib_uverbs_destroy_cq request = { .cq_handle = cq->handle };
	struct ib_uverbs_destroy_cq_resp answer;
	const struct uverbs_command command = {
		.id = IB_USER_VERBS_CMD_DESTROY_CQ,
		.request = GLUE_DATA(request),
		.answer = GLUE_DATA(answer),
	};
	int err = uverbs_destroy(cq->context, &command);

	uverbs_await_events(&cq->mutex, &cq->cond, &cq->comp_events_completed,
			    answer.comp_events_reported);
	uverbs_await_events(&cq->mutex, &cq->cond, &cq->async_events_completed,
			    answer.async_events_reported);
	return err;
}
