/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * A ring is one lane per CPU. A session has two rings of this layout: programs write the user
 * ring and the module writes the kernel ring. The recorder reads both.
 *
 * Ordering
 *   Head and tail are free-running byte counts. A writer loads the tail, checks for room, stores
 *   the record and then store-releases the head. The reader load-acquires the head, copies the
 *   records and then store-releases the tail. Writers of one lane exclude each other by running
 *   on its CPU: in an rseq critical section, with preemption off, or with interrupts off.
 *
 * Wrapping
 *   A record never straddles the end of a lane. A writer whose record does not fit there stores
 *   a first word of KATRA_KIND_PAD and puts the record at the start, under the same head store.
 *
 * Loss
 *   A record that finds no room is dropped, and counted under the same exclusion.
 *
 * Waking
 *   Before a long sleep the reader, or the module for it, sets each user lane's wake_room. A writer
 *   that would leave less room than that clears it, wakes the reader, and then writes its record.
 *
 * Mapping
 *   A ring is two mappings, placed end to end, and every offset counts from the first. The table
 *   (struct katra_ring) is writable for the reader alone; the body (heads, then data) for the
 *   writers alone. Neither the module nor the recorder trusts a byte of a user ring's body.
 */
#ifndef _UAPI_KATRA_RING_H
#define _UAPI_KATRA_RING_H

#include <katra/types.h>

#define KATRA_RING_MAGIC	0x676e726bU	/* "krng" */

#define KATRA_LANE_MIN		(4U << 10)
#define KATRA_LANE_MAX		(64U << 20)

/* A lane wakes its reader when it is this full: 1/16, or 1/4 for stacks, which are large. */
#define KATRA_WAKE_PART		16
#define KATRA_STACK_WAKE_PART	4

enum katra_clock {
	KATRA_CLOCK_MONOTONIC,	/* ns, of the initial time namespace */
	KATRA_CLOCK_COUNTER,	/* rdtsc or cntvct_el0 */
};

struct katra_lane {
	__u32 tail;
	__u32 size;		/* a power of two; 0 for a CPU that was offline, which only drops */
	__u32 head_offset;	/* of its struct katra_lane_head */
	__u32 data_offset;
	__u32 reserved[12];
};

struct katra_lane_head {
	__u32 head;
	__u32 dropped;		/* free-running */
	__u32 missed;		/* drops counted atomically, by writers that do not own the lane */
	__u32 owner;		/* a spare lane's try-lock: 0, or the writer's tid */
	__u32 wake_room;	/* in bytes, or 0 */
	__u32 reserved[25];	/* CPUs fetch cache lines in pairs */
	/*
	 * Only in a user ring's first lane: when the frame under way will be overdue, on the
	 * session's clock, or 0. After that time the module takes more stacks, or the recorder
	 * looks at the threads in /proc.
	 */
	__aligned_u64 frame_due;
};

/* The table: this header, then struct katra_lane for each CPU and each spare lane. */
struct katra_ring {
	__u32 magic;
	__u32 nr_cpus;
	/* Lanes for threads without rseq, where there is no module to append for them. */
	__u32 nr_spares;
	__u32 clock;		/* enum katra_clock */
	__u32 table_size;
	__u32 body_size;
	/*
	 * A recorder that takes sums in the place of a flood of calls keeps the clock's rate here.
	 * While it is 0, every call is written.
	 */
	__u32 sum_ticks_per_ms;
	__u32 reserved[9];
};

/* What a program holds, read-only, to learn whether it is being recorded. */
struct katra_control {
	__u32 groups;		/* enum katra_group; 0 when idle or paused */
	/*
	 * The session that wants the process. When that ends this becomes 0 and groups stays set,
	 * so that the program's next event notices, lets go of the ring and attaches again.
	 */
	__u32 session;
};

KATRA_ASSERT_SIZE(katra_ring, 64);
KATRA_ASSERT_OFFSET(katra_ring, nr_cpus, 4);
KATRA_ASSERT_SIZE(katra_lane, 64);
KATRA_ASSERT_OFFSET(katra_lane, size, 4);
KATRA_ASSERT_OFFSET(katra_lane, head_offset, 8);
KATRA_ASSERT_OFFSET(katra_lane, data_offset, 12);
KATRA_ASSERT_SIZE(katra_lane_head, 128);
KATRA_ASSERT_OFFSET(katra_lane_head, dropped, 4);
KATRA_ASSERT_OFFSET(katra_lane_head, wake_room, 16);
KATRA_ASSERT_SIZE(katra_control, 8);

#endif /* _UAPI_KATRA_RING_H */
