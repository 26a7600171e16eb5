/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* ibv_advise_mr(). */
#ifndef ROVE_ADVICE_H
#define ROVE_ADVICE_H

#include "key.h"

int rove_advise(struct rove_keys *keys, const struct ib_pd *pd,
		enum ib_uverbs_advise_mr_advice advice, u32 flags,
		const struct ib_sge *list, u32 count);

#endif
