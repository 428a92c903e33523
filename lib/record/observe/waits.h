/* SPDX-License-Identifier: MIT */
/* Finds out how a blocked thread waits, where in the kernel, and with what stack. */
#ifndef KATRA_RECORD_OBSERVE_WAITS_H
#define KATRA_RECORD_OBSERVE_WAITS_H

#include "record/observe/tasks.h"

/* @state is the one that /proc has just given. */
struct sighting wait_sight(const struct task *task, enum katra_task_state state);

/* Writes the site, as of the task's last look, and leaves the stack to the next function. */
void wait_write(struct tasks *tasks, struct task *task, const struct sighting *sighting);

/*
 * Notes whether a blocked thread is still asleep. Its sum of waits for a CPU cannot say so alone:
 * from Linux 6.12 on, that can take in a whole sleep, if the thread was moved as it fell asleep.
 */
void wait_confirm(struct task *task);

/* Takes the stack of each running thread that is in a call which its shim has marked. */
void waits_sample_calls(struct tasks *tasks, uint64_t since_ns);

/* This comes last in a look: it waits for the lock on the memory map, which may be the trouble. */
void waits_copy_stacks(struct tasks *tasks);

#endif
