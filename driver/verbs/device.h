/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef ROVE_DEVICE_H
#define ROVE_DEVICE_H

#include <rdma/ib_verbs.h>

#include "../compat.h"
#include "../memory/key.h"
#include "../net/port.h"
#include "../table.h"

#define ROVE_PORT_NUMBER 1

/* For a whole device. The kernel's own objects count too, but may exceed it. */
#define ROVE_MAX_PD (1 << 16)
#define ROVE_MAX_XRCD (1 << 16)
#define ROVE_MAX_CQ (1 << 15)
#define ROVE_MAX_SRQ (1 << 14)
#define ROVE_MAX_QP (1 << 15)
#define ROVE_MAX_AH (1 << 16)

/* For one queue. */
#define ROVE_MAX_CQE ((1 << 20) - 1)
#define ROVE_MAX_WR (1 << 15)
#define ROVE_MAX_INLINE 512
#define ROVE_MAX_FETCHES 128

struct rove_device {
	struct ib_device ib;
	struct rove_port port;
	struct rove_table qps;
	atomic64_t last_qp_serial;
	struct rove_keys keys;
	struct rove_table xrc_srqs;
	/* Of struct rove_address, by the index that requests carry. */
	struct xarray addresses;
	/* For programs, and for the kernel, whose indices follow theirs. */
	u32 next_address[2];
	atomic_t pd_room;
	atomic_t xrcd_room;
	atomic_t cq_room;
	atomic_t srq_room;
	atomic_t qp_room;
	/* Whether its QPs reach each other without packets. */
	bool direct;
	/* As last announced, under RTNL. */
	bool is_active;
};

struct rove_context {
	struct ib_ucontext ib;
	struct rove_doorbell *doorbell;
	/* Of the XRC domain that it has closed last, or NULL. */
	struct super_block *file_system;
};

static inline struct rove_device *to_rove_device(struct ib_device *ib)
{
	return container_of(ib, struct rove_device, ib);
}

/* device.c. It holds `netdev` from here on, and `net` must have been its. */
int rove_add_device(const char *name, struct net_device *netdev,
		    struct net *net);

/* link.c */
int rove_init_links(void);
void rove_exit_links(void);
/* The RDMA core finds no GIDs for a VLAN, so it is told of the parent. */
struct net_device *rove_real_netdev(struct net_device *netdev);
int rove_catch_up(struct ib_device *ib);
bool rove_link_is_up(const struct rove_device *device);

/* methods.c */
extern const struct uapi_definition rove_methods[];
int rove_query_ucontext(struct ib_ucontext *context,
			struct uverbs_attr_bundle *attrs);

/* memory.c */
extern const struct ib_device_ops rove_memory_ops;

/* sysfs.c */
extern const struct attribute_group rove_attributes;

/* query.c */
extern const struct ib_device_ops rove_query_ops;
u32 rove_port_mtu(const struct rove_device *device);

#endif
