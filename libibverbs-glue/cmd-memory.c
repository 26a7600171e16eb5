// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "uverbs.h"

int glue_alloc_pd(struct ibv_context *context, struct ibv_pd *pd)
{
	struct ib_uverbs_alloc_pd request = { 0 };
	struct ib_uverbs_alloc_pd_resp answer;
	const struct uverbs_command command = {
		.id = IB_USER_VERBS_CMD_ALLOC_PD,
		.request = GLUE_DATA(request),
		.answer = GLUE_DATA(answer),
	};
	int err = uverbs_execute(context, &command);

	pd->handle = answer.pd_handle;
	return err;
}

int glue_dealloc_pd(struct ibv_pd *pd)
{
	return uverbs_destroy_handle(pd->context, IB_USER_VERBS_CMD_DEALLOC_PD,
				     pd->handle);
}

int glue_reg_mr(struct ibv_pd *pd, void *address, size_t length, uint64_t iova,
		unsigned int access, struct glue_mr *mr)
{
	struct ib_uverbs_reg_mr request = {
		.pd_handle = pd->handle,
		.start = (uintptr_t)address,
		/* The whole address space, also from a 32-bit program. */
		.length = length == SIZE_MAX ? UINT64_MAX : length,
		.hca_va = iova,
		.access_flags = access,
	};
	struct ib_uverbs_reg_mr_resp answer;
	const struct uverbs_command command = {
		.id = IB_USER_VERBS_CMD_REG_MR,
		.request = GLUE_DATA(request),
		.answer = GLUE_DATA(answer),
	};
	int err = uverbs_execute(pd->context, &command);

	*mr = (struct glue_mr){
		.ibv.handle = answer.mr_handle,
		.ibv.lkey = answer.lkey,
		.ibv.rkey = answer.rkey,
		.access = access,
	};
	return err;
}

int glue_rereg_mr(struct glue_mr *mr, int flags, struct ibv_pd *pd,
		  void *address, size_t length, unsigned int access)
{
	struct ib_uverbs_rereg_mr request = {
		.mr_handle = mr->ibv.handle,
		.flags = (uint32_t)flags,
		.pd_handle = flags & IBV_REREG_MR_CHANGE_PD ? pd->handle : 0,
		.start = (uintptr_t)address,
		.length = length,
		.hca_va = (uintptr_t)address,
		.access_flags = access,
	};
	struct ib_uverbs_rereg_mr_resp answer;
	const struct uverbs_command command = {
		.id = IB_USER_VERBS_CMD_REREG_MR,
		.request = GLUE_DATA(request),
		.answer = GLUE_DATA(answer),
	};
	int err = uverbs_execute(mr->ibv.context, &command);

	if (err)
		return err;
	mr->ibv.lkey = answer.lkey;
	mr->ibv.rkey = answer.rkey;
	/* The library gives any new range its fork protection, and no other. */
	if (flags & IBV_REREG_MR_CHANGE_TRANSLATION)
		mr->access &= ~(unsigned int)IBV_ACCESS_ON_DEMAND;
	return 0;
}

int glue_import_mr(struct ibv_pd *pd, uint32_t handle, struct glue_mr *mr)
{
	struct uverbs_method method = { .object = UVERBS_OBJECT_MR,
					.id = UVERBS_METHOD_QUERY_MR };
	uint64_t length;
	int err;

	*mr = (struct glue_mr){ .ibv.context = pd->context,
				.ibv.pd = pd,
				.ibv.handle = handle,
				.kind = GLUE_MR_IMPORTED };
	uverbs_add_handle(&method, UVERBS_ATTR_QUERY_MR_HANDLE, handle);
	uverbs_add_output(&method, UVERBS_ATTR_QUERY_MR_RESP_LKEY,
			  GLUE_DATA(mr->ibv.lkey));
	uverbs_add_output(&method, UVERBS_ATTR_QUERY_MR_RESP_RKEY,
			  GLUE_DATA(mr->ibv.rkey));
	uverbs_add_output(&method, UVERBS_ATTR_QUERY_MR_RESP_LENGTH,
			  GLUE_DATA(length));
	err = uverbs_call(pd->context, &method);
	mr->ibv.length = (size_t)length;
	return err;
}

int glue_dereg_mr(struct glue_mr *mr)
{
	return uverbs_destroy_handle(
		mr->ibv.context, IB_USER_VERBS_CMD_DEREG_MR, mr->ibv.handle);
}

int glue_advise_mr(struct ibv_pd *pd, enum ibv_advise_mr_advice advice,
		   uint32_t flags, struct ibv_sge *list, uint32_t count)
{
	struct uverbs_method method = { .object = UVERBS_OBJECT_MR,
					.id = UVERBS_METHOD_ADVISE_MR };

	if (count > UVERBS_MAX_ATTR_SIZE / sizeof(*list))
		return EINVAL;

	uverbs_add_handle(&method, UVERBS_ATTR_ADVISE_MR_PD_HANDLE, pd->handle);
	uverbs_add_number(&method, UVERBS_ATTR_ADVISE_MR_ADVICE, advice);
	uverbs_add_input(&method, UVERBS_ATTR_ADVISE_MR_FLAGS,
			 GLUE_DATA(flags));
	uverbs_add_input(&method, UVERBS_ATTR_ADVISE_MR_SGE_LIST,
			 (struct glue_data){ list, count * sizeof(*list) });
	return uverbs_call(pd->context, &method);
}

int glue_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type, struct ibv_mw *mw)
{
	struct ib_uverbs_alloc_mw request = { .pd_handle = pd->handle,
					      .mw_type = (uint8_t)type };
	struct ib_uverbs_alloc_mw_resp answer;
	const struct uverbs_command command = {
		.id = IB_USER_VERBS_CMD_ALLOC_MW,
		.request = GLUE_DATA(request),
		.answer = GLUE_DATA(answer),
	};
	int err = uverbs_execute(pd->context, &command);

	*mw = (struct ibv_mw){
		.context = pd->context,
		.pd = pd,
		.type = type,
		.handle = answer.mw_handle,
		.rkey = answer.rkey,
	};
	return err;
}

int glue_dealloc_mw(struct ibv_mw *mw)
{
	return uverbs_destroy_handle(mw->context, IB_USER_VERBS_CMD_DEALLOC_MW,
				     mw->handle);
}
