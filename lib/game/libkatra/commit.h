/* SPDX-License-Identifier: MIT */
/* What each architecture supplies in assembly. The ordering rules are in <katra/ring.h>. */
#ifndef KATRA_LIBKATRA_COMMIT_H
#define KATRA_LIBKATRA_COMMIT_H

#define COMMIT_WRITTEN 0
#define COMMIT_DROPPED 1 /* and counted */
#define COMMIT_RESTART 2 /* preempted or signalled: nothing was done */
#define COMMIT_NO_LANE 3 /* no ring, or no rseq */
#define COMMIT_FILLING 4 /* only wake_room was cleared: wake the recorder, and try again */

/* Offsets that the ABI's own assertions, and the kernel's, pin. */
#define RSEQ_CPU_ID 4
#define RSEQ_CS 8
#define RING_NR_CPUS 4
#define RING_LANES 64
#define LANE_SHIFT 6
#define LANE_TAIL 0
#define LANE_SIZE 4
#define LANE_HEAD_OFFSET 8
#define LANE_DATA_OFFSET 12
#define HEAD_DROPPED 4
#define HEAD_WAKE_ROOM 16
#define PAD_WORD 255

/* For x86-64's quick way. write.c asserts them. */
#define CONTROL_SESSION 4
#define PROCESS_RING 0
#define PROCESS_SESSION 8
#define PROCESS_RESTARTS 144
#define THREAD_QUICK 0
#define THREAD_HEADER 8
#define THREAD_RSEQ 16

#ifndef __ASSEMBLER__
#include <stdint.h>

#include <katra/ring.h>

#pragma GCC visibility push(hidden)

/*
 * Appends a record to this CPU's lane of *@ring, in one rseq critical section. Its last
 * instruction is the one store that others can see: the new head, or in a full lane the new
 * count of drops, or in a filling one its wake_room. The record is @header (word and tid), the
 * time, @first and then @rest. A @time of 0 stands for the CPU's counter, read inside the section.
 */
int lane_commit(uint64_t header, uint64_t first, const void *rest, uint64_t time, void *rseq,
		struct katra_ring *const *ring);

/* Returns -errno on failure. Unlike libc's, it keeps errno and no preload sees it. */
long raw_syscall(long number, long a, long b, long c, long d, long e, long f);

#pragma GCC visibility pop
#endif

#endif
