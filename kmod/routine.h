/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The idle workers of a job system make the same long wait thousands of times a second. Its site
 * and its stack cost ten times as much as the wait's other events, and say nothing new.
 */
#ifndef _KATRA_ROUTINE_H
#define _KATRA_ROUTINE_H

#include "stacks/schedule.h"

/* Each thread has a wait described this often, however routine it is. */
#define KATRA_ROUTINE_NS	(500 * NSEC_PER_MSEC)

/* Beyond that, each CPU describes a hundred routine waits at once, and 500 a second. */
#define KATRA_ROUTINE_COST_NS	(2 * NSEC_PER_MSEC)
#define KATRA_ROUTINE_SAVED_NS	(200 * NSEC_PER_MSEC)

/* A long wait on a futex. */
struct katra_futex_wait {
	unsigned long sp;
	u64 waited_ns;
	u64 ended;		/* CLOCK_MONOTONIC */
};

/* A thread's last described waits from two places: for work, and for the lock on its queue. */
struct katra_routine {
	struct katra_futex_wait known[2];
};

/**
 * katra_routine_skips() - decide whether a long wait on a futex goes undescribed
 * @routine: the thread's, which is ready when zeroed
 * @wait: this wait
 * @paid_until: the CPU's allowance
 *
 * Return: true if it is made from a known place, is not much longer, and is one too many.
 */
static inline bool katra_routine_skips(struct katra_routine *routine,
				       const struct katra_futex_wait *wait, u64 *paid_until)
{
	struct katra_futex_wait *last = &routine->known[0], *other = &routine->known[1];

	if (last->sp != wait->sp && (other->sp == wait->sp || other->ended < last->ended))
		last = other;
	if (wait->sp != last->sp || wait->waited_ns > last->waited_ns + last->waited_ns / 2 ||
	    wait->ended - last->ended >= KATRA_ROUTINE_NS) {
		*last = *wait;
		return false;
	}
	return !katra_afford(paid_until, wait->ended, KATRA_ROUTINE_COST_NS,
			     KATRA_ROUTINE_SAVED_NS);
}

#endif /* _KATRA_ROUTINE_H */
