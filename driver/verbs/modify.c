// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A QP's attributes and its state machine. */
#include <rdma/ib_addr.h>

#include "doorbell.h"
#include "kernel-abi/commands.h"
#include "qp.h"
#include "transition.h"

/* What is made before the locks are taken. */
struct change {
	const struct ib_qp_attr *attr;
	int mask;
	struct rove_path path;
	struct rove_answer *answers;
	u32 answer_count;
};

/* The transport enters the two error states by itself. */
static enum ib_qp_state state_of(const struct rove_qp *qp)
{
	if (rove_has_failed(&qp->transport))
		return IB_QPS_ERR;
	if (qp->transport.requester.phase == ROVE_HALTED)
		return IB_QPS_SQE;
	return qp->attr.qp_state;
}

static struct rove_objection find_path(struct rove_qp *qp,
				       struct change *change)
{
	const struct ib_qp_attr *attr = change->attr;
	struct rove_objection objection = { .field = IB_QP_AV };

	objection.err = rove_init_path(
		&qp->device->port, &attr->ah_attr, qp->entry.number,
		change->mask & IB_QP_DEST_QPN ? attr->dest_qp_num : 1,
		&change->path);
	if (!objection.err && rdma_is_multicast_addr(&change->path.destination))
		objection.err = -EINVAL;
	objection.problem = objection.err == -EINVAL ?
				    "has a dgid of the wrong kind" :
				    "has an sgid_index of another interface";
	return objection;
}

static struct rove_objection prepare(struct rove_qp *qp, struct change *change)
{
	const struct ib_qp_attr *attr = change->attr;
	struct rove_objection objection = rove_check_values(attr, change->mask);

	if (!objection.err && change->mask & IB_QP_AV)
		objection = find_path(qp, change);

	change->answer_count = ROVE_FEWEST_ANSWERS;
	if (objection.err || !(change->mask & IB_QP_MAX_DEST_RD_ATOMIC) ||
	    attr->max_dest_rd_atomic <= ROVE_FEWEST_ANSWERS)
		return objection;

	change->answer_count = roundup_pow_of_two(attr->max_dest_rd_atomic);
	change->answers = kcalloc(change->answer_count,
				  sizeof(*change->answers), GFP_KERNEL_ACCOUNT);
	return (struct rove_objection){ change->answers ? 0 : -ENOMEM,
					IB_QP_MAX_DEST_RD_ATOMIC,
					"needs more memory than there is" };
}

static void record(struct ib_qp_attr *to, const struct ib_qp_attr *from,
		   int mask)
{
#define TAKE(flag, field) (to->field = mask & (flag) ? from->field : to->field)
	TAKE(IB_QP_ACCESS_FLAGS, qp_access_flags);
	TAKE(IB_QP_PORT, port_num);
	TAKE(IB_QP_QKEY, qkey);
	TAKE(IB_QP_AV, ah_attr);
	TAKE(IB_QP_PATH_MTU, path_mtu);
	TAKE(IB_QP_DEST_QPN, dest_qp_num);
	TAKE(IB_QP_TIMEOUT, timeout);
	TAKE(IB_QP_MIN_RNR_TIMER, min_rnr_timer);
	TAKE(IB_QP_RETRY_CNT, retry_cnt);
	TAKE(IB_QP_RNR_RETRY, rnr_retry);
	TAKE(IB_QP_MAX_QP_RD_ATOMIC, max_rd_atomic);
	TAKE(IB_QP_MAX_DEST_RD_ATOMIC, max_dest_rd_atomic);
#undef TAKE
	/* We hold no reference to it. */
	to->ah_attr.grh.sgid_attr = NULL;
}

static u16 allowed_requests(const struct ib_qp_attr *attr)
{
	const int access = attr->qp_access_flags;
	u16 allowed = 0;

	if (access & IB_ACCESS_REMOTE_WRITE)
		allowed |= ROVE_WRITE | ROVE_ATOMIC_WRITE;
	if (access & IB_ACCESS_REMOTE_READ)
		allowed |= ROVE_READ;
	if (access & IB_ACCESS_REMOTE_ATOMIC)
		allowed |= ROVE_ATOMIC;
	if (access & ROVE_ACCESS_FLUSH_GLOBAL)
		allowed |= ROVE_FLUSH;
	return attr->max_dest_rd_atomic ? allowed : allowed & ~ROVE_FETCH;
}

static void configure(struct rove_transport *transport,
		      const struct ib_qp_attr *attr)
{
	transport->peer_number = attr->dest_qp_num;
	transport->qkey = attr->qkey;
	/* A datagram is one packet, which the port's MTU limits further. */
	transport->mtu_shift =
		ilog2(attr->path_mtu ? ib_mtu_enum_to_int(attr->path_mtu) :
				       ROVE_MAX_MTU);
	transport->requester.max_fetches = attr->max_rd_atomic;
	transport->requester.timeout = attr->timeout;
	transport->requester.max_retries = attr->retry_cnt;
	transport->requester.max_rnr_retries = attr->rnr_retry;
	transport->responder.rnr_timer = attr->min_rnr_timer;
	transport->responder.allowed = allowed_requests(attr);
}

static void reset(struct rove_qp *qp)
{
	const struct ib_qp_cap cap = qp->attr.cap;

	rove_reset_engines(qp);
	qp->attr = (struct ib_qp_attr){ .cap = cap };
	qp->path = (struct rove_path){};
	qp->history = (struct rove_history){};
}

static void enter(struct rove_qp *qp, enum ib_qp_state from,
		  enum ib_qp_state to, struct change *change)
{
	struct rove_transport *transport = &qp->transport;
	struct rove_requester *requester = &transport->requester;
	const struct ib_qp_attr *attr = change->attr;

	if (to == IB_QPS_RESET) {
		reset(qp);
	} else if (to == IB_QPS_RTR) {
		swap(qp->more_answers, change->answers);
		memset(qp->answers, 0, sizeof(qp->answers));
		transport->responder.answers = qp->more_answers ?: qp->answers;
		transport->responder.answer_mask = change->answer_count - 1;
		if (qp->ib->qp_type != IB_QPT_XRC_INI)
			rove_open_responder(transport, attr->rq_psn);
	} else if (to == IB_QPS_RTS && from == IB_QPS_RTR) {
		rove_open_requester(transport, attr->sq_psn);
	} else if (to == IB_QPS_RTS) {
		requester->phase = ROVE_SENDING;
	} else if (to == IB_QPS_SQD && from == IB_QPS_RTS) {
		requester->phase = ROVE_DRAINING;
		requester->reports_drain = change->mask &
						   IB_QP_EN_SQD_ASYNC_NOTIFY &&
					   attr->en_sqd_async_notify;
	} else if (to == IB_QPS_ERR) {
		rove_fail(transport);
	}
	WRITE_ONCE(qp->attr.qp_state, to);
}

/* Changes all or nothing. */
static struct rove_objection apply(struct rove_qp *qp, struct change *change)
{
	const struct ib_qp_attr *attr = change->attr;
	const int mask = change->mask;
	const enum ib_qp_state from = state_of(qp);
	const enum ib_qp_state to = mask & IB_QP_STATE ? attr->qp_state : from;
	const struct rove_objection objection =
		rove_check_mask(from, to, qp->ib->qp_type, mask);

	if (objection.err)
		return objection;
	/* The peer may still need the answers that are there. */
	if (to == IB_QPS_SQD && change->answers &&
	    change->answer_count > qp->transport.responder.answer_mask + 1)
		return (struct rove_objection){ -EINVAL,
						IB_QP_MAX_DEST_RD_ATOMIC,
						"cannot grow that far in SQD" };

	record(&qp->attr, attr, mask);
	if (mask & IB_QP_AV) {
		qp->path = change->path;
		rdma_ah_set_dgid_raw(&qp->attr.ah_attr, &qp->path.destination);
		rove_use_alias(&qp->device->port, &qp->path);
	}
	enter(qp, from, to, change);
	configure(&qp->transport, &qp->attr);
	return objection;
}

int rove_modify_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask,
		   struct ib_udata *udata)
{
	struct change change = { .attr = attr, .mask = mask };
	struct rove_qp *qp = to_rove_qp(ib);
	struct rove_objection objection = prepare(qp, &change);

	if (!objection.err) {
		rove_lock_qp(qp);
		objection = apply(qp, &change);
		rove_unlock_qp(qp);
	}
	kfree(change.answers);
	if (objection.err)
		return rove_object(ib, udata, objection);

	/*
	 * Or the core would now swap its reference to our GID, without a lock,
	 * and two callers could put the old one twice. We need none.
	 */
	if (udata)
		attr->ah_attr.ah_flags &= ~IB_AH_GRH;

	if (qp->doorbell)
		rove_ring_doorbell(qp->doorbell, qp->entry.number, false);
	else if (rove_has_failed(&qp->transport))
		rove_flush_engines(qp);
	else
		rove_host_wake(&qp->transport, ROVE_REQUESTER);
	return 0;
}

static void query(struct rove_qp *qp, struct ib_qp_attr *attr, int mask,
		  struct ib_qp_init_attr *init)
{
	const struct rove_requester *requester = &qp->transport.requester;

	rove_lock_qp(qp);
	*attr = qp->attr;
	attr->qp_state = attr->cur_qp_state = state_of(qp);
	attr->sq_draining = attr->qp_state == IB_QPS_SQD &&
			    requester->phase == ROVE_DRAINING;
	/* `rdma resource` has no mask, and would tell them to every user. */
	if (mask) {
		attr->sq_psn = requester->unsent & ROVE_24_BITS;
		attr->rq_psn = qp->transport.responder.expected_psn &
			       ROVE_24_BITS;
	}
	rove_unlock_qp(qp);

	init->cap = attr->cap;
	init->port_num = attr->port_num;
	init->sq_sig_type = requester->signals_all ? IB_SIGNAL_ALL_WR :
						     IB_SIGNAL_REQ_WR;
}

int rove_query_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask,
		  struct ib_qp_init_attr *init)
{
	struct rove_qp *qp;

	*attr = (struct ib_qp_attr){ .qp_state = IB_QPS_RESET };
	*init = (struct ib_qp_init_attr){ .qp_context = ib->qp_context,
					  .send_cq = ib->send_cq,
					  .recv_cq = ib->recv_cq,
					  .srq = ib->srq,
					  .qp_type = ib->qp_type };

	rcu_read_lock();
	qp = rcu_dereference(to_rove_handle(ib)->qp);
	if (qp)
		query(qp, attr, mask, init);
	rcu_read_unlock();
	return 0;
}
