/* SPDX-License-Identifier: MIT */
/*
 * What became of one swapchain's frames after their present, and the rule for those that the
 * display held back. docs/internals/late-frames.md describes it.
 */
#ifndef KATRA_ANALYSIS_FRAMES_DISPLAY_H
#define KATRA_ANALYSIS_FRAMES_DISPLAY_H

#include "analysis/frames/stats.h"

/* What is normal comes from this many changes of the picture. */
#define CHANGES_KEPT 32

struct frames;
struct track;

/* Ready when zeroed. */
struct display {
	bool reporting; /* news of the frames is coming, and worth waiting for */
	uint64_t settled; /* no news is to be expected of the frames before this one */
	uint64_t refresh_ns, compositor;
	bool roughly;

	/* As of the last frame that was judged. */
	uint64_t number;
	uint64_t shown_ns; /* of the picture on the display; 0 if unknown */
	uint64_t begun_ns; /* the start of its frame */
	uint64_t first_presented; /* of the frames since; 0 if there is none yet */
	uint64_t still_ns[CHANGES_KEPT], waited_ns[CHANGES_KEPT];
	uint64_t changes;

	struct histogram histogram;
	uint64_t timed; /* of the histogram's frames, those that have a display time */
};

/* Takes a frame_shown event. */
void display_event(struct frames *frames, const struct ktr_event *event);

/* Whether the next frame to be judged must wait for news of the display. */
bool display_is_awaited(struct track *track);

/* For each frame in turn, once its present has been judged by @limit_ns. It may make it late. */
void display_judge(struct frames *frames, struct track *track, uint64_t index, uint64_t limit_ns);

/* For each frame that is reported. */
void display_count(struct track *track, const struct frame *frame);

/* Once the swapchain has the statistics of its presents. */
void display_finish(struct track *track);

#endif
