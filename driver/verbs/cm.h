/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Keeps from the kernel's connection manager what it could not bear. */
#ifndef ROVE_CM_H
#define ROVE_CM_H

#include "device.h"

bool rove_is_for_cm(const struct rove_packet *packet);
/* For a message from the wire. In the softirq. */
bool rove_cm_has_room(struct rove_port *port,
		      const struct rove_arrival *arrival);

#endif
