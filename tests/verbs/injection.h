/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Makes allocations fail that the driver asks for, itself or through others. */
#ifndef TEST_INJECTION_H
#define TEST_INJECTION_H

#include <stdbool.h>

/* Skips the test, unless this is the debug kernel. The module must be there. */
void prepare_injection(void);

/* So many in a hundred; those that could have slept, only if asked. */
void fail_allocations(int percent, bool may_sleep);
/* Since the last call of that. */
long long failed_allocations(void);

/* Only the one at that place among this thread's next, counted from 1. */
void fail_allocation(int place);
/* Ends that, and returns whether the place was reached. */
bool has_failed_allocation(void);

#endif
