/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef ROVE_ABI_LAYOUT_H
#define ROVE_ABI_LAYOUT_H

#include <linux/types.h>

#define ROVE_ASSERT_SIZE(type, bytes) \
	_Static_assert(sizeof(struct type) == (bytes), "size of " #type)

#define ROVE_ASSERT_OFFSET(type, member, bytes)                            \
	_Static_assert(__builtin_offsetof(struct type, member) == (bytes), \
		       "offset of " #member " in " #type)

#endif
