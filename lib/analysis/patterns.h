/* SPDX-License-Identifier: MIT */
/* What no single frame shows: hitches with a period, and lasting steps in frame time. */
#ifndef KATRA_ANALYSIS_PATTERNS_H
#define KATRA_ANALYSIS_PATTERNS_H

#include "analysis/analysis.h"

/* Running means over a stretch of frames. */
struct plateau {
	uint64_t frames;
	double ns;
	double cause_ns[CAUSE_COUNT];
};

/* Follows one swapchain. Zeroed at first. */
struct shift_finder {
	struct plateau settled;
	struct plateau trial; /* since the frame time left the settled level */
	uint64_t frame;
	uint64_t start_ns;
};

void find_shift(struct shift_finder *finder, const struct frame *frame, struct analysis *analysis);
void find_rhythms(struct analysis *analysis);

#endif
