/* SPDX-License-Identifier: MIT */
/* One stretch of a frame's critical path: what the path stage makes of intervals. */
#ifndef KATRA_ANALYSIS_PATH_STEP_H
#define KATRA_ANALYSIS_PATH_STEP_H

#include "analysis/timeline/interval.h"

#define CHAIN_MAX 24

/* Its intervals last until the timeline next changes. */
struct path_step {
	uint64_t start;
	uint64_t end;
	enum cause cause;
	bool idle; /* nothing ran: this may be slack */
	bool in_present; /* the presenting thread was in the present call */
	uint32_t tid; /* the thread at the end of the chain */
	unsigned int depth;
	/* Whose call names the cause: less than depth when that call waited for helpers. */
	unsigned int blamed;
	/* From the presenting thread on, each waited for the next. */
	const struct interval *chain[CHAIN_MAX];
};

/* Each is NULL where the trace has nothing. */
static inline const struct interval *step_end(const struct path_step *step)
{
	return step->chain[step->depth];
}

static inline const struct interval *step_blamed(const struct path_step *step)
{
	return step->chain[step->blamed];
}

static inline uint32_t step_blamed_tid(const struct path_step *step)
{
	return step_blamed(step) ? step_blamed(step)->tid : step->tid;
}

#endif
