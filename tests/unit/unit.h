/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef TEST_UNIT_H
#define TEST_UNIT_H

/* cmocka.h needs these before it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#endif
