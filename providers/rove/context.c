// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "context.h"

#include <rdma/ib_user_ioctl_verbs.h>
#include <stdlib.h>

#include "ah.h"
#include "cq.h"
#include "dm.h"
#include "domain.h"
#include "memory.h"
#include "qp.h"
#include "srq.h"
#include "xrc.h"

void *rove_fail(void *object, int err)
{
	free(object);
	errno = err;
	return NULL;
}

static void close_doorbell(struct rove_context *context)
{
	if (rove_has_doorbell(&context->glue.ibv))
		close(context->granted.doorbell);
}

static int set_up(struct rove_context *context)
{
	int err = rove_init_device_attr(context);

	pthread_mutex_init(&context->qps_mutex, NULL);
	if (err)
		close_doorbell(context);
	return err;
}

static int init_context(struct glue_context *glue)
{
	struct rove_context *context = to_rove_context(&glue->ibv);
	int err = glue_get_context(&glue->ibv,
				   rove_is_on_rxe(&glue->ibv) ?
					   (struct glue_data){} :
					   GLUE_DATA(context->granted));

	return err ?: set_up(context);
}

static int import_context(struct glue_context *glue)
{
	struct rove_context *context = to_rove_context(&glue->ibv);
	int err = glue_query_context(&glue->ibv, GLUE_DATA(context->granted));

	return err ?: set_up(context);
}

static void free_context(struct ibv_context *context)
{
	close_doorbell(to_rove_context(context));
	glue_free_context(context);
}

static void async_event(struct ibv_context *context,
			struct ibv_async_event *event)
{
	switch (event->event_type) {
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_ACCESS_ERR:
		rove_suspect_qp(context, event->element.qp->qp_num);
		break;
	case IBV_EVENT_DEVICE_FATAL:
		rove_lose_device(context);
		break;
	default:
		break;
	}
}

static const struct glue_verbs verbs = {
	.advise_mr = rove_advise_mr,
	.alloc_dm = rove_alloc_dm,
	.alloc_mw = rove_alloc_mw,
	.alloc_parent_domain = rove_alloc_parent_domain,
	.alloc_pd = rove_alloc_pd,
	.alloc_td = rove_alloc_td,
	.async_event = async_event,
	.attach_mcast = glue_attach_mcast,
	.bind_mw = rove_bind_mw,
	.close_xrcd = rove_close_xrcd,
	.create_ah = rove_create_ah,
	.create_cq = rove_create_cq,
	.create_cq_ex = rove_create_cq_ex,
	.create_qp = rove_create_qp,
	.create_qp_ex = rove_create_qp_ex,
	.create_srq = rove_create_srq,
	.create_srq_ex = rove_create_srq_ex,
	.dealloc_mw = rove_dealloc_mw,
	.dealloc_pd = rove_dealloc_pd,
	.dealloc_td = rove_dealloc_td,
	.dereg_mr = rove_dereg_mr,
	.destroy_ah = rove_destroy_ah,
	.destroy_cq = rove_destroy_cq,
	.destroy_qp = rove_destroy_qp,
	.destroy_srq = rove_destroy_srq,
	.detach_mcast = glue_detach_mcast,
	.free_context = free_context,
	.free_dm = rove_free_dm,
	.get_srq_num = rove_get_srq_num,
	.import_dm = rove_import_dm,
	.import_mr = rove_import_mr,
	.import_pd = rove_import_pd,
	.modify_cq = glue_modify_cq,
	.modify_qp = rove_modify_qp,
	.modify_srq = rove_modify_srq,
	.open_qp = rove_open_qp,
	.open_xrcd = rove_open_xrcd,
	.poll_cq = rove_poll_cq,
	.post_recv = rove_post_recv,
	.post_send = rove_post_send,
	.post_srq_recv = rove_post_srq_recv,
	.query_device_ex = rove_query_device,
	.query_port = glue_query_port,
	.query_qp = rove_query_qp,
	.query_rt_values = rove_query_rt_values,
	.query_srq = glue_query_srq,
	.reg_dm_mr = rove_reg_dm_mr,
	.reg_mr = rove_reg_mr,
	.req_notify_cq = glue_req_notify_cq,
	.rereg_mr = rove_rereg_mr,
	.resize_cq = rove_resize_cq,
	.unimport_dm = rove_unimport_dm,
	.unimport_mr = rove_unimport_mr,
	.unimport_pd = rove_unimport_pd,
};

#define DRIVER(id, import)                                                \
	{                                                                 \
		.name = "rove", .kernel_id = (id),                        \
		.kernel_abi = ROVE_ABI_VERSION, .verbs = &verbs,          \
		.context_size = sizeof(struct rove_context),              \
		.init_context = init_context, .import_context = (import), \
	}

static const struct glue_driver own_driver =
	DRIVER(ROVE_DRIVER_ID, import_context);
const struct glue_driver rove_rxe_driver = DRIVER(RDMA_DRIVER_RXE, NULL);

/*
 * The stock provider wants rxe's devices too. The library loads those in
 * RDMAV_DRIVERS first, and the rest in no fixed order.
 */
static void __attribute__((constructor)) offer_provider(void)
{
	if (glue_register(&own_driver) &&
	    glue_is_requested(rove_rxe_driver.name))
		glue_register(&rove_rxe_driver);
}
