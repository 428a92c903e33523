/* SPDX-License-Identifier: MIT */
/* Finds where a thread of a frame's path spun, yielded or polled. */
#ifndef KATRA_ANALYSIS_BLAME_LOOPS_H
#define KATRA_ANALYSIS_BLAME_LOOPS_H

#include "analysis/blame/inquiry.h"

/* A longer sleep is no turn of a polling loop. Windows' default timer has a tick of 15.6 ms. */
#define POLL_MAX_NS (17 * NS_PER_MS)

/* A pause loop is caught at its pause by one sample in four at least. */
#define SAMPLES_MISSED 3

/*
 * A sign of a loop or against one, or a run of signs. With neither count nor misses, the thread had
 * no CPU, which breaks no run.
 */
struct sign {
	uint64_t start, end;
	uint64_t turn; /* the length of the last sleep, or of a sample */
	uint64_t count;
	uint32_t misses; /* since the last sign of the loop */
	uint32_t tid;
	enum spin spin;
};

/* The frame's longest run of signs; all zero if there is none. */
struct sign longest_loop(const struct inquiry *inquiry);

#endif
