/* SPDX-License-Identifier: MIT */
/* Marks the stacks that lie on a frame's critical path, as a walk passes them. */
#ifndef KATRA_ANALYSIS_PATH_MARKS_H
#define KATRA_ANALYSIS_PATH_MARKS_H

#include "analysis/path/walk.h"

struct marker {
	const struct samples *samples;
	const struct route *route;
	uint64_t unseen; /* the samples before this one have not been passed yet */
	const struct interval *wait; /* the last one looked up, ... */
	struct sample *wait_stack; /* ... and its stack */
};

struct marker marker_for(const struct samples *samples, const struct route *route);

/* Before a route is walked in another way. */
void unmark_route(const struct samples *samples, const struct route *route);

/* For each step, latest first. */
void mark_step(struct marker *marker, const struct path_step *step);

#endif
