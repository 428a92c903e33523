/* SPDX-License-Identifier: MIT */
/* Finds the thread, and then the objects, on which a frame spent the time of one cause. */
#ifndef KATRA_ANALYSIS_BLAME_EVIDENCE_H
#define KATRA_ANALYSIS_BLAME_EVIDENCE_H

#include "analysis/blame/inquiry.h"

/* Time on the path with one cause, and one thread or one object. */
struct share {
	uint64_t key;
	uint64_t ns;
	uint64_t normal_ns;
	uint64_t count; /* of faults, or else of waits */
	const struct interval *counted; /* the earliest of those waits */
	uint64_t idle_ns;
	uint64_t completed_ns; /* ended by a disk request's completion */
	uint64_t unsure_ns; /* behind a competitor that may not have run for all of it */
	uint64_t disk;
	struct path_step longest;
};

#define SHARES_MAX 32

struct evidence {
	const struct walked_frame *frame;
	enum cause cause;
	bool slack; /* normal frames wait for their turn with this cause */
	uint64_t minor_faults; /* in the culprit's CPU work, if enough to matter; else 0 */
	const struct interval *spin; /* a loop of the culprit's that waited for nobody known */
	bool known_peer; /* the culprit waited for a server or the like, which is named */
	uint32_t finisher; /* a thread for which the culprit may have been spinning, or 0 */
	uint32_t busier; /* another such, which did not finish just then */
	const struct note *throttled; /* the CPU quota that accounts for the growth, or NULL */
	bool rival_guessed; /* the first share's is only the task that was busiest meanwhile */
	bool pressed; /* the pressure on memory accounts for the growth */
	size_t count;
	struct share shares[SHARES_MAX]; /* the culprit's objects, the one that grew most first */
};

/* The interval that speaks for the evidence; NULL if the trace has none there. */
static inline const struct interval *evidence_blamed(const struct evidence *evidence)
{
	return step_blamed(&evidence->shares[0].longest);
}

static inline bool mostly(uint64_t part, uint64_t whole)
{
	return part > whole / 2;
}

/* A limiter or vsync leaves normal frames idle for at least this part of their time. */
#define SLACK_MIN(normal_ns) ((normal_ns) / 50)

/* A frame limiter sleeps for a normal frame at most, and may be woken a little late. */
#define LIMITER_MAX(normal_ns) ((normal_ns) + (normal_ns) / 2)

/* Where normal frames wait for their turn, a frame that missed its own may wait a whole frame. */
static inline uint64_t evidence_allowance(const struct evidence *evidence, uint64_t ns,
					  uint64_t normal_ns)
{
	uint64_t period = evidence->frame->frame.normal_ns;

	return evidence->slack && normal_ns > SLACK_MIN(period) ? MAX(normal_ns, MIN(ns, period)) :
								  normal_ns;
}

/* The part of a step that goes to one object: a file, a pipeline, a call or a competing task. */
struct portion {
	uint64_t object;
	uint64_t ns;
};

#define PORTIONS_MAX 2

/* Returns how many of @portions it filled in. */
size_t divide_step(const struct path_step *step, struct portion *portions);

void gather_evidence(const struct inquiry *inquiry, const struct walked_frame *frame,
		     enum cause cause, bool slack, struct evidence *evidence);

#endif
