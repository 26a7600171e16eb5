// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The driver's own ioctl methods, for objects that processes share. */
#define UVERBS_MODULE_NAME rove
#include <rdma/uverbs_named_ioctl.h>

#include "dm.h"
#include "doorbell.h"
#include "kernel-abi/commands.h"
#include "xrc.h"

/* The macros below name their tables after the method. */
enum {
	QUERY_PD = ROVE_METHOD_QUERY,
	QUERY_DM = ROVE_METHOD_QUERY,
	OPEN_QP = ROVE_METHOD_OPEN,
};

int rove_query_ucontext(struct ib_ucontext *context,
			struct uverbs_attr_bundle *attrs)
{
	return rove_offer_doorbell(
		container_of(context, struct rove_context, ib)->doorbell,
		&attrs->driver_udata);
}

ADD_UVERBS_ATTRIBUTES_SIMPLE(context_answer, UVERBS_OBJECT_DEVICE,
			     UVERBS_METHOD_QUERY_CONTEXT, UVERBS_ATTR_UHW());

/* The core has found the PD by now. */
static int UVERBS_HANDLER(QUERY_PD)(struct uverbs_attr_bundle *attrs)
{
	return 0;
}

DECLARE_UVERBS_NAMED_METHOD(QUERY_PD,
			    UVERBS_ATTR_IDR(ROVE_ATTR_HANDLE, UVERBS_OBJECT_PD,
					    UVERBS_ACCESS_READ, UA_MANDATORY));
ADD_UVERBS_METHODS(pd_methods, UVERBS_OBJECT_PD, &UVERBS_METHOD(QUERY_PD));

static int UVERBS_HANDLER(QUERY_DM)(struct uverbs_attr_bundle *attrs)
{
	struct ib_dm *dm = uverbs_attr_get_obj(attrs, ROVE_ATTR_HANDLE);
	const struct rove_query_dm_answer answer = {
		.location = to_rove_dm(dm)->area->location,
		.length = dm->length,
	};

	return rove_answer(&attrs->driver_udata, &answer, sizeof(answer));
}

DECLARE_UVERBS_NAMED_METHOD(QUERY_DM,
			    UVERBS_ATTR_IDR(ROVE_ATTR_HANDLE, UVERBS_OBJECT_DM,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    UVERBS_ATTR_UHW());
ADD_UVERBS_METHODS(dm_methods, UVERBS_OBJECT_DM, &UVERBS_METHOD(QUERY_DM));

static int UVERBS_HANDLER(OPEN_QP)(struct uverbs_attr_bundle *attrs)
{
	struct ib_udata *udata = &attrs->driver_udata;
	struct rove_open_request request;

	if (udata->inlen != sizeof(request))
		return -EINVAL;
	if (ib_copy_from_udata(&request, udata, sizeof(request)))
		return -EFAULT;
	return rove_open_target(uverbs_attr_get_obj(attrs, ROVE_ATTR_HANDLE),
				request.qp_number);
}

DECLARE_UVERBS_NAMED_METHOD(OPEN_QP,
			    UVERBS_ATTR_IDR(ROVE_ATTR_HANDLE, UVERBS_OBJECT_QP,
					    UVERBS_ACCESS_WRITE, UA_MANDATORY),
			    UVERBS_ATTR_UHW());
ADD_UVERBS_METHODS(qp_methods, UVERBS_OBJECT_QP, &UVERBS_METHOD(OPEN_QP));

const struct uapi_definition rove_methods[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DEVICE, &context_answer),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_PD, &pd_methods),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DM, &dm_methods),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_QP, &qp_methods),
	{},
};
