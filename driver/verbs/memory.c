// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The verbs for regions and windows, which need only the device's keys. */
#include "../memory/advice.h"
#include "../memory/fast.h"
#include "../memory/window.h"
#include "device.h"

static struct rove_keys *keys_of(const struct ib_pd *pd)
{
	return &to_rove_device(pd->device)->keys;
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length,
				 u64 iova, int access,
				 ROVE_DMAH_PARAMETER struct ib_udata *udata)
{
	return rove_user_region(keys_of(pd), pd, start, length, iova, access);
}

static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
	return rove_kernel_region(keys_of(pd), pd, access);
}

static struct ib_mr *alloc_mr(struct ib_pd *pd, enum ib_mr_type type,
			      u32 capacity)
{
	return rove_fast_region(keys_of(pd), pd, type, capacity);
}

static int advise_mr(struct ib_pd *pd, enum ib_uverbs_advise_mr_advice advice,
		     u32 flags, struct ib_sge *list, u32 count,
		     struct uverbs_attr_bundle *attrs)
{
	return rove_advise(keys_of(pd), pd, advice, flags, list, count);
}

static int alloc_mw(struct ib_mw *mw, struct ib_udata *udata)
{
	return rove_alloc_window(keys_of(mw->pd), mw);
}

const struct ib_device_ops rove_memory_ops = {
	.advise_mr = advise_mr,
	.alloc_mr = alloc_mr,
	.alloc_mw = alloc_mw,
	.dealloc_mw = rove_dealloc_mw,
	.dereg_mr = rove_dereg_mr,
	.fill_stat_mr_entry = rove_fill_stat_mr_entry,
	.get_dma_mr = get_dma_mr,
	.map_mr_sg = rove_map_mr_sg,
	.reg_user_mr = reg_user_mr,
	.rereg_user_mr = rove_rereg_user_mr,

	INIT_RDMA_OBJ_SIZE(ib_mw, rove_window_handle, ib),
};
