/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * An access finds and uses pages under a lock of its own CPU, so that QPs share
 * nothing. To take pages away, make them unreachable and then pass through
 * every CPU's lock. That is RCU, but quick enough for each munmap().
 */
#ifndef ROVE_BARRIER_H
#define ROVE_BARRIER_H

#include <linux/percpu.h>
#include <linux/spinlock.h>

DECLARE_PER_CPU(spinlock_t, rove_access_lock);

/* With softirqs off. Only a window's lock nests inside. */
static inline void rove_begin_access(void)
{
	lockdep_assert_in_softirq();
	spin_lock(this_cpu_ptr(&rove_access_lock));
}

static inline void rove_end_access(void)
{
	spin_unlock(this_cpu_ptr(&rove_access_lock));
}

/* Returns when those that had begun have ended. Does not sleep. */
void rove_await_accesses(void);

#endif
