/* SPDX-License-Identifier: MIT */
/*
 * Without the scheduler's wakeups, a shim tells who ended a wait only once the wait is over. These
 * mark its finished intervals as a wakeup would have.
 */
#ifndef KATRA_ANALYSIS_TIMELINE_LINKS_H
#define KATRA_ANALYSIS_TIMELINE_LINKS_H

#include "analysis/timeline/timeline.h"

struct signal {
	uint64_t time;
	uint32_t tid;
	bool guessed;
};

/* The wait of @event's thread began at @start, and is over. */
void link_wait(struct timeline *timeline, const struct ktr_event *event, uint64_t start,
	       struct signal signal);
/* The same, if its time ran out. */
void link_timeout(struct timeline *timeline, const struct ktr_event *event, uint64_t start);
/* Until it was created, a thread waited for its creator. */
void link_creator(struct timeline *timeline, struct thread *thread, struct signal signal);

/* Ends the thread's interval at @time, if that lies in it. */
void timeline_cut(struct timeline *timeline, struct thread *thread, uint64_t time);

#endif
