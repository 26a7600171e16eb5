/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * All that the transport takes from its surroundings at compile time: integer
 * types, memcpy(), min(), byte order and barriers. Native builds have a header
 * of this name earlier on their include path.
 */
#ifndef ROVE_PLATFORM_H
#define ROVE_PLATFORM_H

#include <asm/byteorder.h>
#include <linux/atomic.h>
#include <linux/kernel.h>
#include <linux/string.h>

#endif
