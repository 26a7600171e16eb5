/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The data path's lock: one atomic exchange to take, a plain store to give up.
 * A waiter yields, since the holder may be descheduled or inside a resize.
 */
#ifndef ROVE_LOCK_H
#define ROVE_LOCK_H

#include "libibverbs-glue/util.h"

struct rove_lock {
	int held;
	/* The program keeps its threads apart by itself. */
	bool is_needless;
};

void rove_lock_contended(struct rove_lock *lock) __cold;

static inline bool rove_trylock(struct rove_lock *lock)
{
	return unlikely(lock->is_needless) ||
	       !__atomic_exchange_n(&lock->held, 1, __ATOMIC_ACQUIRE);
}

static inline void rove_lock(struct rove_lock *lock)
{
	if (unlikely(!rove_trylock(lock)))
		rove_lock_contended(lock);
}

/* On a lock that is never taken, the store is cheaper than a test. */
static inline void rove_unlock(struct rove_lock *lock)
{
	store_release(&lock->held, 0);
}

#endif
