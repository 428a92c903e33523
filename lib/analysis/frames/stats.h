/* SPDX-License-Identifier: MIT */
/* Statistics of any number of frame times, in fixed memory. */
#ifndef KATRA_ANALYSIS_FRAMES_STATS_H
#define KATRA_ANALYSIS_FRAMES_STATS_H

#include "analysis/result.h"

/* Each power of two has 1,024 buckets, and a bucket stands for the mean of its frames. */
struct histogram {
	struct bucket {
		uint64_t count;
		uint64_t total;
	} * octaves[64];
	struct frame_stats stats;
};

void histogram_add(struct histogram *histogram, uint64_t ns);

/* Frees the buckets. */
struct frame_stats histogram_finish(struct histogram *histogram);

#endif
