// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "barrier.h"

DEFINE_PER_CPU(spinlock_t,
	       rove_access_lock) = __SPIN_LOCK_UNLOCKED(rove_access_lock);

void rove_await_accesses(void)
{
	int cpu;

	local_bh_disable();
	for_each_possible_cpu(cpu) {
		spin_lock(per_cpu_ptr(&rove_access_lock, cpu));
		spin_unlock(per_cpu_ptr(&rove_access_lock, cpu));
	}
	local_bh_enable();
}
