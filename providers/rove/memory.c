// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Protection domains, regions and windows. */
#include "memory.h"

#include <stdlib.h>
#include <sys/random.h>

#include "qp.h"

struct ibv_pd *rove_alloc_pd(struct ibv_context *context)
{
	struct ibv_pd *pd = calloc(1, sizeof(*pd));
	int err = pd ? glue_alloc_pd(context, pd) : ENOMEM;

	return err ? rove_fail(pd, err) : pd;
}

int rove_dealloc_pd(struct ibv_pd *pd)
{
	int err = glue_dealloc_pd(pd);

	if (!err)
		free(pd);
	return err;
}

struct ibv_mr *rove_reg_mr(struct ibv_pd *pd, void *address, size_t length,
			   uint64_t iova, int access)
{
	struct glue_mr *mr;
	int err;

	if (access & IBV_ACCESS_ON_DEMAND) {
		err = rove_require_feature(pd->context, ROVE_PAGING);
		if (err)
			return rove_fail(NULL, err);
	}

	mr = malloc(sizeof(*mr));
	if (!mr)
		return NULL;
	err = glue_reg_mr(pd, address, length, iova, (unsigned int)access, mr);
	return err ? rove_fail(mr, err) : &mr->ibv;
}

int rove_dereg_mr(struct glue_mr *mr)
{
	int err = glue_dereg_mr(mr);

	if (!err)
		free(mr);
	return err;
}

int rove_advise_mr(struct ibv_pd *pd, enum ibv_advise_mr_advice advice,
		   uint32_t flags, struct ibv_sge *list, uint32_t count)
{
	int err = rove_require_feature(pd->context, ROVE_PAGING);

	return err ? err : glue_advise_mr(pd, advice, flags, list, count);
}

struct ibv_mw *rove_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	int err = rove_require_feature(pd->context, ROVE_WINDOWS);
	struct ibv_mw *mw;

	if (err)
		return rove_fail(NULL, err);
	if (type != IBV_MW_TYPE_1 && type != IBV_MW_TYPE_2)
		return rove_refuse_object(EINVAL, "alloc_mw: type");

	mw = malloc(sizeof(*mw));
	err = mw ? glue_alloc_mw(pd, type, mw) : ENOMEM;
	return err ? rove_fail(mw, err) : mw;
}

int rove_dealloc_mw(struct ibv_mw *mw)
{
	int err = glue_dealloc_mw(mw);

	if (!err)
		free(mw);
	return err;
}

/* Any tag but the present one, so that its holder cannot tell the next. */
static int draw_next_rkey(uint32_t rkey, uint32_t *next)
{
	uint32_t random;

	if (getrandom(&random, sizeof(random), 0) < 0)
		return errno;
	*next = rkey ^ (1 + random % UINT8_MAX);
	return 0;
}

int rove_bind_mw(struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mw_bind *bind)
{
	struct ibv_send_wr *bad_wr, wr = {
		.wr_id = bind->wr_id,
		.opcode = IBV_WR_BIND_MW,
		.send_flags = bind->send_flags,
		.bind_mw.mw = mw,
		.bind_mw.bind_info = bind->bind_info,
	};
	int err;

	/* Only a window of type 2 can be zero-based. */
	if (bind->bind_info.mw_access_flags & IBV_ACCESS_ZERO_BASED)
		return rove_refuse(EINVAL, "bind_mw: IBV_ACCESS_ZERO_BASED");

	err = draw_next_rkey(mw->rkey, &wr.bind_mw.rkey);
	if (!err)
		err = rove_post_send(qp, &wr, &bad_wr);
	if (!err)
		mw->rkey = wr.bind_mw.rkey;
	return err;
}
