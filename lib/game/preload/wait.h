/* SPDX-License-Identifier: MIT */
/* The span of a wait, and the signals that reach a waiter. */
#ifndef KATRA_PRELOAD_WAIT_H
#define KATRA_PRELOAD_WAIT_H

#include "hook.h"

struct wait {
	uint64_t span;
	struct katra_sync_payload sync;
	struct waited_object *object; /* NULL if the table had no room */
	uint32_t signals; /* that the object had had at the start */
};

static inline bool recording_sync(void)
{
	return recording(KATRA_GROUP_SYNC);
}

void wait_begin(struct wait *wait, enum katra_sync_kind kind, const void *object);
/* @error is 0 if the thread was woken, and ETIMEDOUT if the time ran out. */
void wait_end(const struct wait *wait, int error);
/* Comes before the real call, so that it precedes the waiter's end. */
void signal_waiters(enum katra_sync_kind kind, const void *address);
/* The calling thread's end is to be a signal to whoever joins it. False if it cannot be. */
bool watch_exit(void);

#endif
