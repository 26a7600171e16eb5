// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Decides which of the kernel's capabilities the device reports. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "context.h"

/* rxe claims more, such as path migration, than it does. */
#define WORKING_CAPS                                               \
	(IBV_DEVICE_BAD_QKEY_CNTR | IBV_DEVICE_PORT_ACTIVE_EVENT | \
	 IBV_DEVICE_SYS_IMAGE_GUID | IBV_DEVICE_RC_RNR_NAK_GEN |   \
	 IBV_DEVICE_SRQ_RESIZE | ROVE_DEVICE_FLUSH_GLOBAL |        \
	 ROVE_DEVICE_FLUSH_PERSISTENT | ROVE_DEVICE_ATOMIC_WRITE)

#define WINDOW_CAPS (IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2B)

int rove_init_device_attr(struct rove_context *context)
{
	const char *trust = secure_getenv("ROVE_TRUST_RXE");
	struct ibv_device_attr_ex *attr = &context->attr;
	int err = glue_query_device(&context->glue.ibv, attr);

	if (err || !rove_is_on_rxe(&context->glue.ibv))
		return err;

	context->withholds_features = !trust || strcmp(trust, "1") != 0;
	if (!context->withholds_features) {
		attr->device_cap_flags_ex &= WORKING_CAPS | WINDOW_CAPS;
	} else {
		attr->device_cap_flags_ex &= WORKING_CAPS;
		attr->orig_attr.max_mw = 0;
		memset(&attr->odp_caps, 0, sizeof(attr->odp_caps));
	}
	attr->orig_attr.device_cap_flags = (uint32_t)attr->device_cap_flags_ex;
	return 0;
}

int rove_query_device(struct ibv_context *context,
		      const struct ibv_query_device_ex_input *input,
		      struct ibv_device_attr_ex *attr, size_t size)
{
	const struct rove_context *rove = to_rove_context(context);
	struct ibv_device_attr_ex unused;
	int err;

	if ((input && input->comp_mask) || size < sizeof(attr->orig_attr))
		return rove_refuse(EINVAL, "query_device: comp_mask");
	/* Only the kernel knows whether the device is still there. */
	err = glue_query_device(context, &unused);
	if (err)
		return err;

	memset(attr, 0, size);
	memcpy(attr, &rove->attr, size < sizeof(*attr) ? size : sizeof(*attr));
	return 0;
}

bool rove_has_feature(const struct rove_context *context,
		      enum rove_feature feature)
{
	if (feature == ROVE_PAGING)
		return context->attr.odp_caps.general_caps & IBV_ODP_SUPPORT;
	return context->attr.device_cap_flags_ex & IBV_DEVICE_MEM_WINDOW;
}

int rove_require_feature(struct ibv_context *context, enum rove_feature feature)
{
	static const char *const refusals[ROVE_FEATURE_COUNT] = {
		[ROVE_PAGING] =
			"on-demand paging is refused: stock rxe misplaces data",
		[ROVE_WINDOWS] =
			"memory windows are refused: stock rxe does not hold their bounds",
	};
	static bool said[ROVE_FEATURE_COUNT];
	const struct rove_context *rove = to_rove_context(context);

	if (rove_has_feature(rove, feature))
		return 0;

	if (rove->withholds_features &&
	    !__atomic_exchange_n(&said[feature], true, __ATOMIC_RELAXED))
		fprintf(stderr,
			"rove: %s: %s; use the rove driver (rdma_rove), or accept that with ROVE_TRUST_RXE=1\n",
			context->device->name, refusals[feature]);
	errno = EOPNOTSUPP;
	return EOPNOTSUPP;
}
