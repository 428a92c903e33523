/* SPDX-License-Identifier: MIT */
/* Keeps each thread's open spans, and copies what they mean into its intervals. */
#ifndef KATRA_ANALYSIS_TIMELINE_SPANS_H
#define KATRA_ANALYSIS_TIMELINE_SPANS_H

#include "analysis/timeline/timeline.h"

struct ended_span {
	struct scope scope;
	uint64_t duration;
};

void spans_begin(struct timeline *timeline, const struct ktr_event *event);

/* Returns whether @event ended a span that was open, and then fills in @ended. */
bool spans_end(struct timeline *timeline, const struct ktr_event *event, struct ended_span *ended);

/* Returns the presenting thread's last interval, which ends at the present. */
uint64_t spans_present(struct timeline *timeline, const struct ktr_event *event);

#endif
