/* SPDX-License-Identifier: MIT */
/* Says what a wait for the GPU was a wait for, and explains frames that the display held back. */
#ifndef KATRA_ANALYSIS_GPU_BLAME_H
#define KATRA_ANALYSIS_GPU_BLAME_H

#include "analysis/blame/inquiry.h"

/*
 * Adds to an explanation, and may change its cause. @source is the frame whose path has the time
 * at fault, under the cause @on_path.
 */
void refine_by_gpu(const struct inquiry *inquiry, const struct walked_frame *source,
		   enum cause on_path, struct hitch *hitch);

/* Gives the cause and the words for a frame that was presented on time. */
void explain_by_display(const struct inquiry *inquiry, struct hitch *hitch);

/* For a drawing of the frame. */
void gather_gpu_marks(const struct inquiry *inquiry, struct hitch *hitch);

#endif
