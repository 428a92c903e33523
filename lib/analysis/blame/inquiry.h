/* SPDX-License-Identifier: MIT */
/* What the blame stage is asked: one frame, and those to compare it with. */
#ifndef KATRA_ANALYSIS_BLAME_INQUIRY_H
#define KATRA_ANALYSIS_BLAME_INQUIRY_H

#include "analysis/path/walk.h"

/* A swapchain seldom holds more frames than this between the program and the display. */
#define QUEUED_FRAMES 3

/* The mean of this many normal frames is steady enough to tell what grew. */
#define NORMAL_WALKS 6

struct inquiry {
	struct timeline *timeline;
	uint64_t *budget;
	const struct gpu_log *gpu;
	const struct walked_frame *frame;
	const struct walked_frame *queued[QUEUED_FRAMES]; /* those before it, or NULL */
	const struct walked_frame *normal[2 * CONTEXT_FRAMES]; /* not late, nearest first */
	size_t normal_count;
	const struct walked_frame
		*walkable[NORMAL_WALKS]; /* of those, some still in the timeline */
	size_t walkable_count;
	struct profile *profile;
	size_t max_segments;
	bool with_flames;
	/* If the frame stands for many, as in a step, their stacks count too. */
	struct route alike;
	size_t alike_count;
};

/* A frame that is explained without being late is compared with none. */
static inline bool is_compared(const struct inquiry *inquiry, const struct walked_frame *frame)
{
	return frame != inquiry->frame || frame->frame.late;
}

#endif
