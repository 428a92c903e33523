/* SPDX-License-Identifier: MIT */
/* What a swapchain's normal frames are made of, from a second walk over some of them. */
#ifndef KATRA_ANALYSIS_FRAMES_TYPICAL_H
#define KATRA_ANALYSIS_FRAMES_TYPICAL_H

#include "analysis/path/walk.h"

/* Ready when zeroed. */
struct typical {
	uint64_t offered;
	uint64_t frames;
	struct map parts;
};

/* For each frame that is not late. */
void typical_add(struct typical *typical, const struct timeline *timeline, uint64_t *budget,
		 const struct walked_frame *frame);

/* Sets the swapchain's parts, and frees @typical. */
void typical_finish(struct typical *typical, const struct timeline *timeline,
		    struct swapchain *swapchain);

#endif
