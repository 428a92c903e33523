/* SPDX-License-Identifier: MIT */
/* Finds a frame that never ended: the game hung until it was killed, or until the trace ended. */
#ifndef KATRA_ANALYSIS_FRAMES_FREEZE_H
#define KATRA_ANALYSIS_FRAMES_FREEZE_H

#include "analysis/path/walk.h"

enum silence_end {
	SILENCE_OPEN, /* for all that the trace shows */
	SILENCE_ALIVE, /* the process was still there at the end of the route */
	SILENCE_CLOSED, /* it destroyed the swapchain, or exited in order */
	SILENCE_KILLED,
};

/* What is known of the time since a swapchain's last present. It is zeroed at each present. */
struct silence {
	enum silence_end end;
	struct route route; /* as far as it is known */
};

struct frames;

static inline bool freeze_wants(unsigned int kind)
{
	return kind == KATRA_KIND_FRAME_OVERDUE || kind == KATRA_KIND_TASK_EXIT ||
	       kind == KATRA_KIND_VK_DESTROY || kind == KATRA_KIND_VK_SWAPCHAIN_CREATE;
}

void freeze_event(struct frames *frames, const struct ktr_event *event);

/* At the end of the trace. */
void freeze_finish(struct frames *frames, uint64_t end_ns);

#endif
