// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "uverbs.h"

int glue_alloc_dm(struct ibv_context *context,
		  const struct ibv_alloc_dm_attr *attr, uint32_t *handle)
{
	struct uverbs_method method = { .object = UVERBS_OBJECT_DM,
					.id = UVERBS_METHOD_DM_ALLOC };
	uint32_t alignment = attr->log_align_req;

	uverbs_add_new_handle(&method, UVERBS_ATTR_ALLOC_DM_HANDLE, handle);
	uverbs_add_number(&method, UVERBS_ATTR_ALLOC_DM_LENGTH, attr->length);
	uverbs_add_input(&method, UVERBS_ATTR_ALLOC_DM_ALIGNMENT,
			 GLUE_DATA(alignment));
	return uverbs_call(context, &method);
}

int glue_free_dm(struct ibv_context *context, uint32_t handle)
{
	struct uverbs_method method = { .object = UVERBS_OBJECT_DM,
					.id = UVERBS_METHOD_DM_FREE };

	uverbs_add_handle(&method, UVERBS_ATTR_FREE_DM_HANDLE, handle);
	return uverbs_forgive_loss(uverbs_call(context, &method));
}

int glue_reg_dm_mr(struct ibv_pd *pd, const struct glue_dm *dm, uint64_t offset,
		   size_t length, unsigned int access, struct glue_mr *mr)
{
	struct uverbs_method method = { .object = UVERBS_OBJECT_MR,
					.id = UVERBS_METHOD_DM_MR_REG };

	*mr = (struct glue_mr){ .ibv.context = pd->context,
				.ibv.pd = pd,
				.ibv.length = length,
				.kind = GLUE_MR_WITHOUT_ADDRESS };
	uverbs_add_new_handle(&method, UVERBS_ATTR_REG_DM_MR_HANDLE,
			      &mr->ibv.handle);
	uverbs_add_handle(&method, UVERBS_ATTR_REG_DM_MR_PD_HANDLE, pd->handle);
	uverbs_add_handle(&method, UVERBS_ATTR_REG_DM_MR_DM_HANDLE, dm->handle);
	uverbs_add_number(&method, UVERBS_ATTR_REG_DM_MR_OFFSET, offset);
	uverbs_add_number(&method, UVERBS_ATTR_REG_DM_MR_LENGTH, length);
	uverbs_add_number(&method, UVERBS_ATTR_REG_DM_MR_ACCESS_FLAGS, access);
	uverbs_add_output(&method, UVERBS_ATTR_REG_DM_MR_RESP_LKEY,
			  GLUE_DATA(mr->ibv.lkey));
	uverbs_add_output(&method, UVERBS_ATTR_REG_DM_MR_RESP_RKEY,
			  GLUE_DATA(mr->ibv.rkey));
	return uverbs_call(pd->context, &method);
}
