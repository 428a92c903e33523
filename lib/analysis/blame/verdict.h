/* SPDX-License-Identifier: MIT */
/* Finds the cause that grew most against the normal frames. */
#ifndef KATRA_ANALYSIS_BLAME_VERDICT_H
#define KATRA_ANALYSIS_BLAME_VERDICT_H

#include "analysis/blame/inquiry.h"

/* A quantity of the normal frames. */
struct norm {
	uint64_t median;
	uint64_t noise; /* from the median up to the third quartile */
};

struct baseline {
	struct norm causes[CAUSE_COUNT];
	struct norm gpu_busy;
	bool slack[CAUSE_COUNT];
	const struct walked_frame *frame; /* that is compared with it */
	uint64_t stray_sleep_ns; /* in that frame */
};

struct verdict {
	enum cause cause;
	uint64_t score; /* its growth, less what is no fault of its own */
	uint64_t second; /* the runner-up's score */
	uint64_t unknown; /* that of CAUSE_UNKNOWN */

	/* Where the cause lies: in the frame, in one queued before it, or, if NULL, on the GPU. */
	const struct walked_frame *source;
	uint64_t gpu_busy_ns; /* in that last case */
};

/* How long normal frames idle in waits of no known kind, if that is slack; else 0. */
uint64_t unseen_slack_ns(const struct inquiry *inquiry);
void find_baseline(const struct inquiry *inquiry, struct baseline *baseline);
struct verdict find_verdict(const struct inquiry *inquiry, const struct baseline *baseline);

#endif
