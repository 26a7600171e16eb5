/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef ROVE_MEMORY_H
#define ROVE_MEMORY_H

#include "context.h"

struct ibv_pd *rove_alloc_pd(struct ibv_context *context);
int rove_dealloc_pd(struct ibv_pd *pd);

struct ibv_mr *rove_reg_mr(struct ibv_pd *pd, void *address, size_t length,
			   uint64_t iova, int access);
int rove_dereg_mr(struct glue_mr *mr);
int rove_advise_mr(struct ibv_pd *pd, enum ibv_advise_mr_advice advice,
		   uint32_t flags, struct ibv_sge *list, uint32_t count);

struct ibv_mw *rove_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type);
int rove_dealloc_mw(struct ibv_mw *mw);
int rove_bind_mw(struct ibv_qp *qp, struct ibv_mw *mw,
		 struct ibv_mw_bind *bind);

#endif
