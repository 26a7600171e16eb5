/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Carries commands to the kernel. Only the command files include this. */
#ifndef GLUE_UVERBS_H
#define GLUE_UVERBS_H

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "commands.h"

#define UVERBS_MAX_ATTRS 14

/* An attribute's length has 16 bits. */
#define UVERBS_MAX_ATTR_SIZE UINT16_MAX

struct uverbs_method {
	uint16_t object;
	uint16_t id;
	uint16_t count;
	/* For the first attribute, or NULL. */
	uint32_t *new_handle;
	struct ib_uverbs_attr attrs[UVERBS_MAX_ATTRS];
};

/*
 * A command of the older, write() format. Any part may be empty. After a
 * failure, the answers read as zero.
 */
struct uverbs_command {
	uint32_t id;
	struct glue_data request;
	struct glue_data answer;
	struct glue_data driver_request;
	struct glue_data driver_answer;
};

void uverbs_add_input(struct uverbs_method *method, uint16_t id,
		      struct glue_data data);
/* For an attribute of type "const", or a pointer that events bring back. */
void uverbs_add_number(struct uverbs_method *method, uint16_t id,
		       uint64_t number);
void uverbs_add_output(struct uverbs_method *method, uint16_t id,
		       struct glue_data data);
void uverbs_add_handle(struct uverbs_method *method, uint16_t id,
		       uint32_t handle);
/* As the first attribute. The call writes the handle of what it has made. */
void uverbs_add_new_handle(struct uverbs_method *method, uint16_t id,
			   uint32_t *handle);
int uverbs_call(struct ibv_context *context,
		const struct uverbs_method *method);

int uverbs_execute(struct ibv_context *context,
		   const struct uverbs_command *command);

/* A program may ask that destruction succeed without a device. */
int uverbs_forgive_loss(int err);
/* uverbs_execute(), with that. */
int uverbs_destroy(struct ibv_context *context,
		   const struct uverbs_command *command);

/* For an object without events, whose command is nothing but its handle. */
int uverbs_destroy_handle(struct ibv_context *context, uint32_t command_id,
			  uint32_t handle);

/* Waits until the program has acknowledged as many events as it was given. */
void uverbs_await_events(pthread_mutex_t *mutex, pthread_cond_t *cond,
			 const uint32_t *acknowledged, uint32_t reported);

#endif
