/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Pages whose faults last until the test ends them, through a userfaultfd. */
#ifndef TEST_TRAP_H
#define TEST_TRAP_H

#include "paging.h"

/* For untouched anonymous memory. Closing the result frees all of it. */
int set_trap(uint8_t *memory, size_t size);
/* Returns the page that the next fault is on. */
uint8_t *await_fault(int trap);
bool has_new_fault(int trap);
/* Fills one page with a pattern, and so ends its faults. */
void supply(int trap, uint8_t *address, unsigned int seed);

/* Those of the driver's workers that sleep in any trap. */
int trapped_workers(void);

#endif
