/* SPDX-License-Identifier: MIT */
#ifndef KATRA_SELFTESTS_MEASURE_H
#define KATRA_SELFTESTS_MEASURE_H

#include <unistd.h>

#include "util/clock.h"
#include "workload.h"

#define ROUNDS 200
#define CALLS 200

/* The best of many short rounds, with pauses in which a recorder can drain the ring. */
#define MEASURE(name, statement)                                    \
	do {                                                        \
		uint64_t best = UINT64_MAX;                         \
                                                                    \
		for (int round = 0; round < ROUNDS; round++) {      \
			uint64_t start = monotonic_ns(), took;      \
                                                                    \
			for (int i = 0; i < CALLS; i++)             \
				statement;                          \
			took = monotonic_ns() - start;              \
			best = MIN(best, took);                     \
			usleep(1000);                               \
		}                                                   \
		printf("%-24s%7.1f\n", name, (double)best / CALLS); \
	} while (0)

#endif
