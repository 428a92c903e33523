/* SPDX-License-Identifier: MIT */
/* Reads and writes in a flood are told of afterwards, so they mark intervals that are finished. */
#ifndef KATRA_ANALYSIS_TIMELINE_FLOODS_H
#define KATRA_ANALYSIS_TIMELINE_FLOODS_H

#include "analysis/timeline/timeline.h"

/* What a span of one of the sum's calls would have been. */
static inline struct scope scope_of_sum(const struct ktr_event *event)
{
	return (struct scope){ event->payload->as_sum.file, ROLE_FILE,
			       event->kind == KATRA_KIND_READ_SUM ? KATRA_KIND_FILE_READ :
								    KATRA_KIND_FILE_WRITE };
}

/* Takes a read_sum or write_sum. */
void floods_sum(struct timeline *timeline, const struct ktr_event *event);

/* Takes the begin of a call, once its span is open. It matters only if it was written late. */
void floods_begin(struct timeline *timeline, const struct ktr_event *event);

#endif
