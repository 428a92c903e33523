/* SPDX-License-Identifier: MIT */
/* What is kept of one swapchain while it is followed. Only the files of this folder see it. */
#ifndef KATRA_ANALYSIS_FRAMES_TRACK_H
#define KATRA_ANALYSIS_FRAMES_TRACK_H

#include "analysis/blame/profile.h"
#include "analysis/frames/display.h"
#include "analysis/frames/frames.h"
#include "analysis/frames/freeze.h"
#include "analysis/frames/gpu_cover.h"
#include "analysis/frames/stats.h"
#include "analysis/frames/typical.h"
#include "analysis/frames/window.h"

#define UNLISTED UINT32_MAX

struct track {
	struct swapchain swapchain;
	uint32_t index; /* in analysis.swapchains, once a frame has been judged */

	/* The frame under way. */
	uint64_t start;
	uint64_t first; /* the timeline's next interval when it began */
	uint32_t tid; /* that presented last */
	uint64_t gpu_busy_ns;
	uint64_t gpu_running_ns;
	struct file_use files; /* the totals when it began */
	struct silence silence;

	struct gpu_cover gpu_cover;
	struct display display;
	struct pace pace;
	struct window window;
	uint64_t secured; /* frames before this one no longer need the timeline's ring */
	struct profile nearby; /* of the normal frames that the last hitch was compared with */
	struct profile kept; /* of the last normal frames that the ring was about to lose */

	size_t last_step; /* in analysis.steps, counting from 1 */
	struct histogram histogram;
	struct typical typical;
	uint64_t examined, skimmed; /* of the frames that were not late */
	struct file_use usual_files; /* in the frames that were not late */
};

/* Frames from @first up to @end, and how they are judged. */
struct question {
	uint64_t first, end;
	uint64_t normal_ns;
	bool not_before, not_after; /* the frames on that side are not of the normal kind */
	uint64_t alike_first, alike_end; /* frames like the one to explain, if it stands for many */
};

/* Whether the timeline still has the whole frame. */
bool track_has_intervals(const struct frames *frames, const struct track *track, uint64_t index);

/* Explains the frame at @index, which is one of @question, against the frames around them. */
void track_explain(struct frames *frames, struct track *track, const struct question *question,
		   uint64_t index, struct hitch *hitch);

/* Whether the frame must be explained even if it is not late. */
bool track_is_chosen(const struct frames *frames, const struct frame *frame);
bool track_is_trigger(const struct frames *frames, const struct frame *frame);

/* Explains those frames ahead of their ruling that may need it, and that the ring is about to lose.
 */
void track_secure(struct frames *frames, struct track *track);

/* Gives out every frame that can be judged now or, with @ending, all of them. */
void track_settle(struct frames *frames, struct track *track, bool ending);

/* Gives out the last frame of the window, which never ended. */
void track_settle_freeze(struct frames *frames, struct track *track, enum freeze_end end);

#endif
