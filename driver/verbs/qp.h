/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Spinlocks, outermost first. All are taken with softirqs off.
 *
 *	a QP's requester
 *	one responder: that QP's own, or its peer's on the direct path
 *	that of an XRC SRQ's name
 *	an SRQ's, a CQ's, a fast region's, that of the paging jobs, or the
 *		CPU's for an access or for the pages of trains
 *	in an access, a window's
 *	in a CQ's, a queue's client_lock, for a kernel client's handler
 *
 * A responder never takes a requester's lock; it wakes that side instead.
 */
#ifndef ROVE_QP_H
#define ROVE_QP_H

#include "../memory/fault.h"
#include "cq.h"
#include "srq.h"

/* QP1, which carries the connection manager's messages. */
#define ROVE_GSI_NUMBER 1

/* Enough to repeat answers to a peer that has more outstanding than agreed. */
#define ROVE_FEWEST_ANSWERS 16

/* Runs one side of a QP. */
struct rove_engine {
	spinlock_t lock;
	u8 side;
	/* After a refusal, so many packets go singly. */
	u16 singles;
	/* Where and in which jiffy its last packet left, on UC and UD. */
	u32 last_cpu;
	unsigned long last_sent;
	/* Since when the interface has taken no packet, or zero. */
	u64 refused_since;
	struct rove_cq *cq;
	struct rove_queue *queue;
	struct rove_route route;
	struct workqueue_struct *workers;
	struct work_struct work;
	/* It expires by the earlier of these two times; zero stands for none. */
	struct hrtimer timer;
	u64 wake_time;
	u64 alarm;
	struct rove_waiter waiter;
	/* The turns under way that follow a fault. */
	u32 resuming;
};

/* What `rdma resource` tells of a QP since its reset. Either side writes. */
struct rove_history {
	const char *last_error;
	u32 retries;
	/* Zero for none. */
	u8 last_drop;
};

/*
 * A packet finds this under RCU, and then takes a lock. It may be too late, and
 * find a reset QP whose pointers, all but `device`, are stale.
 */
struct rove_qp {
	struct rove_entry entry;
	struct rove_device *device;
	struct ib_qp *ib;
	struct rove_client client;
	struct rove_user *user;
	struct rove_srq *srq;
	/* Its context's. A kernel client has none, nor has an XRC target. */
	const struct rove_doorbell *doorbell;
	/* Only an XRC target has one. */
	const struct ib_xrcd *xrc_domain;

	/* These two change under both locks. `attr` is as it was last set. */
	struct rove_path path;
	struct ib_qp_attr attr;

	struct rove_history history;
	struct rove_engine engines[2];
	struct rove_transport transport;
	/* The responder has the second, unless that is NULL. */
	struct rove_answer answers[ROVE_FEWEST_ANSWERS];
	struct rove_answer *more_answers;
	struct rcu_head rcu;
};

/*
 * The core frees this without a grace period. Older ones may query it during
 * its destruction, and then find no QP.
 */
struct rove_qp_handle {
	struct ib_qp ib;
	struct rove_qp __rcu *qp;
	/* The same, unless it stands for an XRC target that it keeps open. */
	struct rove_qp *own;
	struct ib_qp *opened;
};

static inline struct rove_qp_handle *to_rove_handle(struct ib_qp *ib)
{
	return container_of(ib, struct rove_qp_handle, ib);
}

/* For a verb that its caller keeps apart from the QP's destruction. */
static inline struct rove_qp *to_rove_qp(struct ib_qp *ib)
{
	return rcu_dereference_protected(to_rove_handle(ib)->qp, true);
}

static inline struct rove_qp *rove_host_of(struct rove_transport *transport)
{
	return container_of(transport, struct rove_qp, transport);
}

static inline bool rove_is_kernels(const struct rove_qp *qp)
{
	return !qp->doorbell && !qp->xrc_domain;
}

/* qp.c */
extern const struct ib_device_ops rove_qp_ops;
int rove_init_qps(void);
void rove_exit_qps(void);

/* Under RCU. */
static inline struct rove_qp *rove_find_qp(struct rove_device *device,
					   u32 number)
{
	struct rove_entry *entry = rove_find_entry(&device->qps, number);

	return entry ? container_of(entry, struct rove_qp, entry) : NULL;
}

/* host.c. Counts and traces a packet that the QP did not take, or send. */
void rove_qp_drop(struct rove_qp *qp, enum rove_counter cause,
		  const struct in6_addr *peer);

/* multicast.c */
int rove_attach_mcast(struct ib_qp *ib, union ib_gid *gid, u16 lid);
int rove_detach_mcast(struct ib_qp *ib, union ib_gid *gid, u16 lid);

/* report.c */
int rove_fill_res_qp_entry(struct sk_buff *message, struct ib_qp *ib);

/* modify.c */
int rove_modify_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask,
		   struct ib_udata *udata);
int rove_query_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask,
		  struct ib_qp_init_attr *init);

/* engine.c */
int rove_init_engines(void);
void rove_exit_engines(void);
void rove_setup_engines(struct rove_qp *qp);
/* With both locks. Resets the transport too. */
void rove_reset_engines(struct rove_qp *qp);
/* For a QP that has failed. A kernel client may free it after its next poll. */
void rove_flush_engines(struct rove_qp *qp);
/* For a QP that has been reset, and that nobody can open again. */
void rove_stop_engines(struct rove_qp *qp);
void rove_lock_qp(struct rove_qp *qp);
void rove_unlock_qp(struct rove_qp *qp);

/* buffers.c. rove_host_copy() into plain bytes, which continues a CRC32. */
enum rove_result rove_read_payload(u8 *to, const struct rove_packet *packet,
				   u32 *crc);

#endif
