/* SPDX-License-Identifier: MIT */
/* Follows each swapchain's frames, has them judged, and has the late ones explained. */
#ifndef KATRA_ANALYSIS_FRAMES_FRAMES_H
#define KATRA_ANALYSIS_FRAMES_FRAMES_H

#include "analysis/blame/hitches.h"
#include "analysis/frames/phases.h"
#include "analysis/path/walk.h"

struct frames {
	struct timeline *timeline;
	struct frame_splitter *splitter; /* each presenter's user is its track */
	struct analysis_options options;
	struct analysis *analysis;
	struct hitch_store hitches;
	struct phases phases;
	uint64_t trigger_ns; /* the start of the frame that a snapshot was taken for, or 0 */
	uint64_t budget; /* for walks */
	const struct gpu_log *gpu;
};

void frames_init(struct frames *frames, struct timeline *timeline, struct frame_splitter *splitter,
		 const struct analysis_options *options, struct analysis *analysis);

/* @head is the presenting thread's last interval. */
void frames_present(struct frames *frames, const struct ktr_event *event,
		    const struct frame_end *end, uint64_t head);

struct track;

/* Walks the frame that was under way, and puts it into the track's window. */
void frames_add(struct frames *frames, struct track *track, const struct route *route,
		uint64_t number);

static inline bool frames_want(unsigned int kind)
{
	return kind == KATRA_KIND_VK_GPU_WORK || kind == KATRA_KIND_FRAME_SHOWN;
}

void frames_event(struct frames *frames, const struct ktr_event *event);

/* Keeps the intervals that frames still need in the timeline's ring, or explains those frames now.
 */
void frames_make_room(struct frames *frames);

void frames_finish(struct frames *frames);

#endif
