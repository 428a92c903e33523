/* SPDX-License-Identifier: MIT */
/* Without the scheduler's wakeups, links a wait to the thread that ended it by the libc calls. */
#ifndef KATRA_ANALYSIS_TIMELINE_LOCKS_H
#define KATRA_ANALYSIS_TIMELINE_LOCKS_H

#include "analysis/timeline/timeline.h"

/* Ready when zeroed and given its timeline. */
struct locks {
	struct timeline *timeline;
	struct map objects; /* that have been signalled, by process and address */
};

/* Must see the end of a wait before spans_end() does. */
void locks_event(struct locks *locks, const struct ktr_event *event);
void locks_free(struct locks *locks);

#endif
