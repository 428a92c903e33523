/* SPDX-License-Identifier: MIT */
/*
 * perf has no wakeups, so a wait seems to last until the thread runs. But the kernel adds the time
 * in the run queue to a sum, whose growth since a look at the wait tells when it really ended.
 */
#ifndef KATRA_RECORD_OBSERVE_WAKEUPS_H
#define KATRA_RECORD_OBSERVE_WAKEUPS_H

#include "record/observe/tasks.h"

/* Before @task gets a CPU at @time. */
void wakeup_note_arrival(struct tasks *tasks, struct task *task, uint64_t time);

/* Writes the wakeup that @task is owed, if any. This must come before it blocks again. */
void wakeup_settle(struct tasks *tasks, struct task *task);

/* The same for all, once perf's records have been read and before the events are sent. */
void wakeups_settle(struct tasks *tasks);

#endif
