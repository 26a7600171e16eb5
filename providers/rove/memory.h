/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef ROVE_MEMORY_H
#define ROVE_MEMORY_H

#include "context.h"

/* Puts a region's flags as the driver takes them, or returns an errno. */
int rove_encode_access(struct ibv_context *context, unsigned int *access);
struct ibv_mr *rove_reg_mr(struct ibv_pd *pd, void *address, size_t length,
			   uint64_t iova, int access);
int rove_rereg_mr(struct glue_mr *mr, int flags, struct ibv_pd *pd,
		  void *address, size_t length, int access);
struct ibv_mr *rove_import_mr(struct ibv_pd *pd, uint32_t handle);
void rove_unimport_mr(struct ibv_mr *mr);
int rove_dereg_mr(struct glue_mr *mr);
int rove_advise_mr(struct ibv_pd *pd, enum ibv_advise_mr_advice advice,
		   uint32_t flags, struct ibv_sge *list, uint32_t count);

struct ibv_mw *rove_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type);
int rove_dealloc_mw(struct ibv_mw *mw);
int rove_bind_mw(struct ibv_qp *qp, struct ibv_mw *mw,
		 struct ibv_mw_bind *bind);

#endif
