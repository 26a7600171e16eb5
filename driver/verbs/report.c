// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What `rdma resource show qp -dd` adds. Any user can read it. */
#include <linux/inet.h>
#include <net/netlink.h>
#include <rdma/restrack.h>

#include "qp.h"

struct report {
	struct in6_addr peer;
	struct rove_history history;
	struct ib_qp_attr attr;
	u32 sends;
	u32 receives;
};

/* Returns false for a QP that is being destroyed, whose rings may have gone. */
static bool take_report(struct rove_qp_handle *handle, struct report *report)
{
	struct rove_qp *qp = rcu_dereference(handle->qp);
	const struct rove_ring *receives;
	bool is_alive;

	if (!qp)
		return false;
	receives = &qp->transport.responder.ring;
	rove_lock_qp(qp);
	is_alive = rcu_access_pointer(handle->qp);
	if (is_alive)
		*report = (struct report){
			.peer = qp->path.destination,
			.history = qp->history,
			.attr = qp->attr,
			.sends = rove_ring_waiting(
				&qp->transport.requester.ring),
			.receives = receives->shared ?
					    rove_ring_waiting(receives) :
					    0,
		};
	rove_unlock_qp(qp);
	return is_alive;
}

static bool put_connection(struct sk_buff *message, const struct report *report)
{
	const struct ib_qp_attr *attr = &report->attr;
	char peer[INET6_ADDRSTRLEN];

	if (!attr->path_mtu)
		return true;
	if (ipv6_addr_v4mapped(&report->peer))
		snprintf(peer, sizeof(peer), "%pI4",
			 &report->peer.s6_addr32[3]);
	else
		snprintf(peer, sizeof(peer), "%pI6c", &report->peer);

	return !rdma_nl_put_driver_string(message, "peer", peer) &&
	       !rdma_nl_put_driver_u32(message, "path_mtu",
				       ib_mtu_enum_to_int(attr->path_mtu)) &&
	       !rdma_nl_put_driver_u32(message, "timeout", attr->timeout) &&
	       !rdma_nl_put_driver_u32(message, "retry_cnt", attr->retry_cnt) &&
	       !rdma_nl_put_driver_u32(message, "rnr_retry", attr->rnr_retry) &&
	       !rdma_nl_put_driver_u32(message, "retries",
				       report->history.retries);
}

static bool put_queues(struct sk_buff *message, const struct report *report)
{
	const struct ib_qp_cap *cap = &report->attr.cap;

	return !rdma_nl_put_driver_u32(message, "sq_used", report->sends) &&
	       !rdma_nl_put_driver_u32(message, "sq_depth", cap->max_send_wr) &&
	       !rdma_nl_put_driver_u32(message, "rq_used", report->receives) &&
	       !rdma_nl_put_driver_u32(message, "rq_depth", cap->max_recv_wr);
}

static bool put_history(struct sk_buff *message,
			const struct rove_history *history)
{
	const char *drop = history->last_drop ?
				   rove_counters[history->last_drop].name :
				   "none";

	return !rdma_nl_put_driver_string(message, "last_drop", drop) &&
	       !rdma_nl_put_driver_string(message, "last_error",
					  history->last_error ?: "none");
}

int rove_fill_res_qp_entry(struct sk_buff *message, struct ib_qp *ib)
{
	struct nlattr *table;
	struct report report;
	bool is_alive;

	rcu_read_lock();
	is_alive = take_report(to_rove_handle(ib), &report);
	rcu_read_unlock();
	if (!is_alive)
		return 0;

	/* On failure, the core cancels the whole entry. */
	table = nla_nest_start_noflag(message, RDMA_NLDEV_ATTR_DRIVER);
	if (!table || !put_connection(message, &report) ||
	    !put_queues(message, &report) ||
	    !put_history(message, &report.history))
		return -EMSGSIZE;
	nla_nest_end(message, table);
	return 0;
}
