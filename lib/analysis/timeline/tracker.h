/* SPDX-License-Identifier: MIT */
/* The timeline stage's way in: hands each event to the parts that build the timeline from it. */
#ifndef KATRA_ANALYSIS_TIMELINE_TRACKER_H
#define KATRA_ANALYSIS_TIMELINE_TRACKER_H

#include "analysis/timeline/locks.h"
#include "analysis/timeline/sched.h"
#include "analysis/timeline/spans.h"
#include "analysis/wine/server.h"

struct tracker {
	struct timeline timeline;
	struct sched sched;
	struct locks locks;
	struct wineserver wineserver;
};

/* @tracker must be zeroed. */
void tracker_init(struct tracker *tracker, struct dictionary *dictionary);
void tracker_free(struct tracker *tracker);

void tracker_begin(struct tracker *tracker, const struct ktr_event *event);

void tracker_wakeup(struct tracker *tracker, const struct ktr_event *event);

/* Most events are switches and wakeups, which concern no other stage. Returns whether it was one.
 */
static inline bool tracker_feed_scheduler(struct tracker *tracker, const struct ktr_event *event)
{
	if (event->origin != KTR_FROM_KERNEL || event->phase != KATRA_PHASE_INSTANT)
		return false;
	if (event->kind == KATRA_KIND_CONTEXT_SWITCH)
		sched_switch(&tracker->sched, event);
	else if (event->kind == KATRA_KIND_SCHEDULER_WAKEUP)
		tracker_wakeup(tracker, event);
	else
		return false;
	return true;
}

/* Takes any event. Returns whether it ended a span, and then fills in @ended. */
bool tracker_feed(struct tracker *tracker, const struct ktr_event *event, struct ended_span *ended);

/* For a present that counts. Returns its thread's last interval, which ends at the present. */
uint64_t tracker_present(struct tracker *tracker, const struct ktr_event *event);

#endif
