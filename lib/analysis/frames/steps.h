/* SPDX-License-Identifier: MIT */
/* Finds lasting steps in frame time. */
#ifndef KATRA_ANALYSIS_FRAMES_STEPS_H
#define KATRA_ANALYSIS_FRAMES_STEPS_H

#include "analysis/result.h"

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

#endif
