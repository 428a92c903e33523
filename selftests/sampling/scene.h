/* SPDX-License-Identifier: MIT */
#ifndef KATRA_SELFTESTS_SCENE_H
#define KATRA_SELFTESTS_SCENE_H

#include "util/clock.h"

/* A function that keeps its name and its frame. */
#define SCENE __attribute__((noinline, used))

/* What some spins took. On a busy host that is more than was asked for. */
struct spent {
	uint64_t cpu_ns;
	uint64_t wall_ns;
};

static inline __attribute__((always_inline)) void spin(unsigned int cpu_ms, struct spent *spent)
{
	uint64_t began = monotonic_ns(), start = clock_ns(CLOCK_THREAD_CPUTIME_ID), now;

	while ((now = clock_ns(CLOCK_THREAD_CPUTIME_ID)) < start + cpu_ms * NS_PER_MS)
		for (volatile int i = 0; i < 10000; i++)
			;
	spent->cpu_ns += now - start;
	spent->wall_ns += monotonic_ns() - began;
}

#endif
