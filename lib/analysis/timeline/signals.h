/* SPDX-License-Identifier: MIT */
/* Time for which a thread did not ask: the overrun of a sleep, and signals that hold it. */
#ifndef KATRA_ANALYSIS_TIMELINE_SIGNALS_H
#define KATRA_ANALYSIS_TIMELINE_SIGNALS_H

#include "analysis/timeline/spans.h"

void signals_sent(struct timeline *timeline, const struct ktr_event *event);

/* Takes the end of a sleep or of a sync wait. */
void signals_wait_ended(struct timeline *timeline, const struct ktr_event *event,
			const struct ended_span *ended);

#endif
