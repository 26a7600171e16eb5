// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "uverbs.h"

int glue_create_srq(struct ibv_pd *pd, struct ibv_srq_attr *attr,
		    struct ibv_srq *srq, struct glue_data driver_answer)
{
	struct ib_uverbs_create_srq request = {
		.user_handle = (uintptr_t)srq,
		.pd_handle = pd->handle,
		.max_wr = attr->max_wr,
		.max_sge = attr->max_sge,
	};
	struct ib_uverbs_create_srq_resp answer;
	const struct uverbs_command command = {
		.id = IB_USER_VERBS_CMD_CREATE_SRQ,
		.request = GLUE_DATA(request),
		.answer = GLUE_DATA(answer),
		.driver_answer = driver_answer,
	};
	int err = uverbs_execute(pd->context, &command);

	if (err)
		return err;

	srq->context = pd->context;
	srq->handle = answer.srq_handle;
	attr->max_wr = answer.max_wr;
	attr->max_sge = answer.max_sge;
	return 0;
}

int glue_modify_srq(struct ibv_srq *srq, const struct ibv_srq_attr *attr,
		    int mask, struct glue_data driver_request)
{
	struct ib_uverbs_modify_srq request = {
		.srq_handle = srq->handle,
		.attr_mask = (uint32_t)mask,
		.max_wr = attr->max_wr,
		.srq_limit = attr->srq_limit,
	};
	const struct uverbs_command command = {
		.id = IB_USER_VERBS_CMD_MODIFY_SRQ,
		.request = GLUE_DATA(request),
		.driver_request = driver_request,
	};

	return uverbs_execute(srq->context, &command);
}

int glue_query_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr)
{
	struct ib_uverbs_query_srq request = { .srq_handle = srq->handle };
	struct ib_uverbs_query_srq_resp answer;
	const struct uverbs_command command = {
		.id = IB_USER_VERBS_CMD_QUERY_SRQ,
		.request = GLUE_DATA(request),
		.answer = GLUE_DATA(answer),
	};
	int err = uverbs_execute(srq->context, &command);

	if (!err)
		*attr = (struct ibv_srq_attr){ .max_wr = answer.max_wr,
					       .max_sge = answer.max_sge,
					       .srq_limit = answer.srq_limit };
	return err;
}

int glue_destroy_srq(struct ibv_srq *srq)
{
	struct ib_uverbs_destroy_srq request = { .srq_handle = srq->handle };
	struct ib_uverbs_destroy_srq_resp answer;
	const struct uverbs_command command = {
		.id = IB_USER_VERBS_CMD_DESTROY_SRQ,
		.request = GLUE_DATA(request),
		.answer = GLUE_DATA(answer),
	};
	int err = uverbs_destroy(srq->context, &command);

	uverbs_await_events(&srq->mutex, &srq->cond, &srq->events_completed,
			    answer.events_reported);
	return err;
}
