/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The RDMA core's netlink interface. Errors are positive errnos. */
#ifndef ROVECTL_NLDEV_H
#define ROVECTL_NLDEV_H

#include <stdbool.h>
#include <stdint.h>

#define DEVICE_NAME_SIZE 64

/* The character device through which programs reach the kernel. */
struct node {
	char path[96];
	uint32_t driver_id;
};

typedef void device_visitor(uint32_t index, const char *name, void *data);
typedef void counter_visitor(const char *name, uint64_t value, void *data);

/* Comes before the rest. False if the kernel has no RDMA core. */
bool nldev_connect(void);

/* A visitor must not ask the kernel anything through this file. */
void nldev_visit_devices(device_visitor *visit, void *data);
int nldev_visit_counters(uint32_t index, counter_visitor *visit, void *data);

int nldev_get_state(uint32_t index, bool *is_active);

/* These two make the kernel load ib_uverbs and rdma_ucm. */
int nldev_get_verbs_node(uint32_t index, struct node *node);
int nldev_get_cm_node(struct node *node);

int nldev_add(const char *name, const char *interface);
int nldev_delete(uint32_t index);

#endif
