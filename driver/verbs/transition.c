// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transition.h"

#include "../transport/wire.h"
#include "kernel-abi/commands.h"
#include "queue.h"

#define LONGEST_TIMER 31
#define MOST_RETRIES 7

#define SUPPORTED \
	(IB_QP_ATTR_STANDARD_BITS & ~(IB_QP_ALT_PATH | IB_QP_PATH_MIG_STATE))

#define TO_INIT (IB_QP_PKEY_INDEX | IB_QP_PORT)
#define TO_RTR (IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN)
#define RETRIES (IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC)

#define FIELD(flag, name) [ilog2(IB_QP_##flag)] = #name

static const char *const fields[BITS_PER_TYPE(int)] = {
	FIELD(STATE, qp_state),
	FIELD(CUR_STATE, cur_qp_state),
	FIELD(EN_SQD_ASYNC_NOTIFY, en_sqd_async_notify),
	FIELD(ACCESS_FLAGS, qp_access_flags),
	FIELD(PKEY_INDEX, pkey_index),
	FIELD(PORT, port_num),
	FIELD(QKEY, qkey),
	FIELD(AV, ah_attr),
	FIELD(PATH_MTU, path_mtu),
	FIELD(TIMEOUT, timeout),
	FIELD(RETRY_CNT, retry_cnt),
	FIELD(RNR_RETRY, rnr_retry),
	FIELD(RQ_PSN, rq_psn),
	FIELD(MAX_QP_RD_ATOMIC, max_rd_atomic),
	FIELD(ALT_PATH, alt_ah_attr),
	FIELD(MIN_RNR_TIMER, min_rnr_timer),
	FIELD(SQ_PSN, sq_psn),
	FIELD(MAX_DEST_RD_ATOMIC, max_dest_rd_atomic),
	FIELD(PATH_MIG_STATE, path_mig_state),
	FIELD(CAP, cap),
	FIELD(DEST_QPN, dest_qp_num),
	FIELD(RATE_LIMIT, rate_limit),
};

/* Each set that some transition requires, before any that contains it. */
static const int requirements[] = {
	0,
	IB_QP_PKEY_INDEX | IB_QP_QKEY,
	TO_INIT | IB_QP_QKEY,
	TO_INIT | IB_QP_ACCESS_FLAGS,
	TO_RTR,
	TO_RTR | IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER,
	IB_QP_SQ_PSN,
	IB_QP_SQ_PSN | IB_QP_TIMEOUT,
	IB_QP_SQ_PSN | IB_QP_TIMEOUT | RETRIES,
};

static struct rove_objection invalid(int field, const char *problem)
{
	return (struct rove_objection){ field ? -EINVAL : 0, field, problem };
}

static int fields_out_of_range(const struct ib_qp_attr *attr)
{
#define ABOVE(flag, field, most) ((u32)attr->field > (most) ? IB_QP_##flag : 0)
	return ABOVE(STATE, qp_state, IB_QPS_ERR) |
	       ABOVE(PKEY_INDEX, pkey_index, 0) |
	       (attr->port_num != ROVE_PORT_NUMBER ? IB_QP_PORT : 0) |
	       (ib_mtu_enum_to_int(attr->path_mtu) < 0 ? IB_QP_PATH_MTU : 0) |
	       ABOVE(DEST_QPN, dest_qp_num, ROVE_24_BITS) |
	       ABOVE(TIMEOUT, timeout, LONGEST_TIMER) |
	       ABOVE(MIN_RNR_TIMER, min_rnr_timer, LONGEST_TIMER) |
	       ABOVE(RETRY_CNT, retry_cnt, MOST_RETRIES) |
	       ABOVE(RNR_RETRY, rnr_retry, MOST_RETRIES) |
	       ABOVE(MAX_QP_RD_ATOMIC, max_rd_atomic, ROVE_MAX_FETCHES) |
	       ABOVE(MAX_DEST_RD_ATOMIC, max_dest_rd_atomic, ROVE_MAX_FETCHES);
#undef ABOVE
}

struct rove_objection rove_check_values(const struct ib_qp_attr *attr, int mask)
{
	if (mask & ~SUPPORTED)
		return (struct rove_objection){ -EOPNOTSUPP, mask & ~SUPPORTED,
						"is not supported" };
	return invalid(mask & fields_out_of_range(attr), "is out of range");
}

/* The core has the rules, but says only yes or no. So we ask it more. */
struct rove_objection rove_check_mask(enum ib_qp_state from,
				      enum ib_qp_state to, enum ib_qp_type type,
				      int mask)
{
	int i, extra;

	if (ib_modify_qp_is_ok(from, to, type, mask))
		return (struct rove_objection){};

	for (i = 0; i < ARRAY_SIZE(requirements); i++) {
		const int needed = requirements[i];

		if (!ib_modify_qp_is_ok(from, to, type, needed))
			continue;
		if (needed & ~mask)
			return invalid(needed & ~mask,
				       "is missing from attr_mask");
		for (extra = 1; extra <= mask; extra <<= 1)
			if (!ib_modify_qp_is_ok(from, to, type,
						needed | (mask & extra)))
				return invalid(extra,
					       "is not for this transition");
	}
	return invalid(IB_QP_STATE, "cannot follow the present state");
}

int rove_object(const struct ib_qp *qp, struct ib_udata *udata,
		struct rove_objection objection)
{
	struct rove_modify_qp_answer answer = {};

	snprintf(answer.refusal, sizeof(answer.refusal), "%s %s",
		 fields[__ffs((u32)objection.field)] ?: "a bit of attr_mask",
		 objection.problem);
	/* A provider need not have left room for it. */
	rove_answer(udata, &answer, sizeof(answer));
	return rove_refuse(qp->device, objection.err, answer.refusal);
}
