/* SPDX-License-Identifier: MIT */
/* Compares a frame with those around it, and says what grew. */
#ifndef KATRA_ANALYSIS_EXPLAIN_H
#define KATRA_ANALYSIS_EXPLAIN_H

#include "analysis/walk.h"

/* A frame that has been walked once. */
struct walked {
	struct frame frame;
	struct route route;
	uint64_t first; /* the timeline's next stint when the frame began */
	uint64_t idle_ns[CAUSE_COUNT];
	uint64_t gpu_running_ns; /* during it, whichever frame submitted the work */
	struct errand errand; /* the last before its end */
	bool lossy;
};

#define QUEUED_FRAMES 3

struct inquiry {
	struct timeline *timeline;
	uint64_t *credit;
	const struct walked *frame;
	const struct walked *queued[QUEUED_FRAMES]; /* those before it, or NULL */
	const struct walked *normal[2 * CONTEXT_FRAMES]; /* not late, nearest first */
	size_t normal_count;
	size_t max_segments;
};

/* Time on the path with one cause, and one thread or one object. */
struct share {
	uint64_t key;
	uint64_t ns;
	uint64_t normal_ns;
	uint64_t count; /* of faults, or else of waits */
	uint64_t idle_ns;
	uint64_t completed_ns; /* ended by a disk request's completion */
	uint64_t unsure_ns; /* behind a rival that may not have run for all of it */
	uint64_t disk;
	struct step longest;
};

#define SHARES_MAX 32

/* The objects on which the culprit spent its time, the one that grew most first. */
struct evidence {
	uint64_t minor_faults; /* in its CPU work, if enough to matter; else 0 */
	size_t count;
	struct share shares[SHARES_MAX];
};

/* Fills in all of @hitch but its activities. */
void explain(const struct inquiry *inquiry, struct hitch *hitch);

/* evidence.c */
void gather_evidence(const struct inquiry *inquiry, const struct walked *frame, enum cause cause,
		     struct evidence *evidence);
void gather_segments(const struct inquiry *inquiry, struct hitch *hitch);
void gather_activities(const struct timeline *timeline, const struct walked *frame,
		       uint64_t *credit, size_t most, struct hitch *hitch);

/* describe.c: each sets the hitch's chain, detail and culprit. */
void describe(const struct timeline *timeline, const struct evidence *evidence,
	      struct hitch *hitch);
void describe_plainly(const struct timeline *timeline, const char *text, struct hitch *hitch);

#endif
