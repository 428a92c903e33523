/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When a CPU takes its samples. Time is cut into slots, and each has one sample at a random moment,
 * which stands for the whole slot. So every moment is as likely as any other, whatever the game's
 * rhythm, and yet no stretch of time goes without its share.
 */
#ifndef _KATRA_SCHEDULE_H
#define _KATRA_SCHEDULE_H

#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/time64.h>

/* A stall of 10 ms gets at least four samples, even if the frame is not yet overdue. */
#define KATRA_SLOT_NS		(2 * NSEC_PER_MSEC)
#define KATRA_QUICK_SLOT_NS	(500 * NSEC_PER_USEC)

/* Slots grow to this share of the time that a frame is overdue: a long stall has samples enough. */
#define KATRA_OVERDUE_SHARE	32

/*
 * The program says when a frame is overdue, and may say so all the time. Quick slots get one part
 * in KATRA_QUICK_SHARE of the time, and can save up for a few hitches in a row.
 */
#define KATRA_QUICK_SHARE	16
#define KATRA_QUICK_SAVED_NS	(4ULL * NSEC_PER_SEC)

/* Ready when zeroed. Its times are CLOCK_MONOTONIC. */
struct katra_schedule {
	u64 slot_end;
	u64 paid_until;		/* quick slots so far have used the allowance up to here */
	u32 slot_ns;
};

/* Takes @cost_ns from an allowance that grows with time, and holds at most @most_ns. */
static inline bool katra_afford(u64 *paid_until, u64 now, u64 cost_ns, u64 most_ns)
{
	u64 until = max(*paid_until, now) + cost_ns;

	if (until > now + most_ns)
		return false;
	*paid_until = until;
	return true;
}

/**
 * katra_schedule_next() - begin the next slot
 * @schedule: the CPU's
 * @now: the time; a slot never starts earlier
 * @overdue_ns: for how long the frame has been overdue, or 0
 * @random: any number
 *
 * Return: the time of the slot's sample.
 */
static inline u64 katra_schedule_next(struct katra_schedule *schedule, u64 now, u64 overdue_ns,
				      u32 random)
{
	u64 start = max(schedule->slot_end, now);
	u64 quick = max_t(u64, overdue_ns / KATRA_OVERDUE_SHARE, KATRA_QUICK_SLOT_NS);

	schedule->slot_ns = KATRA_SLOT_NS;
	if (overdue_ns && quick < KATRA_SLOT_NS &&
	    katra_afford(&schedule->paid_until, now, quick * KATRA_QUICK_SHARE,
			 KATRA_QUICK_SAVED_NS))
		schedule->slot_ns = quick;
	schedule->slot_end = start + schedule->slot_ns;
	return start + mul_u64_u32_shr(schedule->slot_ns, random, 32);
}

/* A timer that fires after its slot stands for the time in between too. */
static inline u64 katra_schedule_weight(const struct katra_schedule *schedule, u64 now)
{
	return schedule->slot_ns + (now - min(now, schedule->slot_end));
}

#endif /* _KATRA_SCHEDULE_H */
