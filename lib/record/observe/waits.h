/* SPDX-License-Identifier: MIT */
/* Finds out how a blocked thread waits, where in the kernel, and with what stack. */
#ifndef KATRA_RECORD_OBSERVE_WAITS_H
#define KATRA_RECORD_OBSERVE_WAITS_H

#include "record/observe/tasks.h"

/* @state is the one that /proc has just given. */
struct sighting wait_sight(const struct task *task, enum katra_task_state state);

/* Writes the site, as of the task's last look, and leaves the stack to the next function. */
void wait_write(struct tasks *tasks, struct task *task, const struct sighting *sighting);

/* This comes last in a look: it waits for the lock on the memory map, which may be the trouble. */
void waits_copy_stacks(struct tasks *tasks);

#endif
