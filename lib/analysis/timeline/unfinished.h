/* SPDX-License-Identifier: MIT */
/* Lets a walk start in a frame that has no present at its end. */
#ifndef KATRA_ANALYSIS_TIMELINE_UNFINISHED_H
#define KATRA_ANALYSIS_TIMELINE_UNFINISHED_H

#include "analysis/timeline/timeline.h"

/*
 * The thread's interval that ends at @time, though the thread may go on in it. No wakeup has ended
 * such a wait, so one for a mutex links to the thread that held the mutex.
 */
uint64_t timeline_peek(struct timeline *timeline, uint32_t tid, uint64_t time);

/*
 * The thread that ends a process wakes all others, but they did not wait for it. This unlinks a
 * wait of @least_ns or more, just before @head, whose call never returned.
 */
void timeline_forget_last_waker(struct timeline *timeline, uint64_t head, uint64_t least_ns);

#endif
