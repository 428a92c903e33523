/* SPDX-License-Identifier: MIT */
/* Follows a frame's critical path back from its present, and gives each step a cause. */
#ifndef KATRA_ANALYSIS_PATH_WALK_H
#define KATRA_ANALYSIS_PATH_WALK_H

#include "analysis/gpu/held.h"
#include "analysis/path/step.h"
#include "analysis/timeline/timeline.h"

typedef void step_visitor(void *context, const struct path_step *step);

/* What a walk needs to know of a frame. */
struct route {
	uint64_t start;
	uint64_t end;
	uint64_t head; /* the presenting thread's last interval */
	uint32_t tid;
	const struct interval *spin; /* a wait that stands for part of one thread's time, or NULL */
	const struct interval *limiter; /* a wait whose kind is not to count, or NULL */
};

/*
 * Gives @visit steps that tile the route, latest first. Each interval costs one of @budget; when
 * that runs out, the rest of the route is unknown.
 */
void walk(const struct timeline *timeline, const struct route *route, uint64_t *budget,
	  step_visitor *visit, void *context);

/* A frame that has been walked once. */
struct walked_frame {
	struct frame frame;
	struct route route;
	uint64_t first; /* the timeline's next interval when the frame began */
	uint64_t idle_ns[CAUSE_COUNT];
	uint64_t gpu_running_ns; /* during it, whichever frame submitted the work */
	bool lossy;
	bool skimmed; /* nothing but its length is known, on purpose */
	struct held held; /* by the display, during it or after its present */
};

/* Walks the frame's route, which has just ended, sums its steps and marks its stacks. */
void walk_frame(const struct timeline *timeline, uint64_t *budget, struct walked_frame *walked);

#endif
