/* SPDX-License-Identifier: MIT */
/*
 * A stamp says which thread signalled an object, and when. Stamps lie in memory that a recording's
 * processes share, and cost no event: only a thread that has waited long writes what it finds.
 * The module sees every wakeup by itself, so its recordings have none. All of these keep errno.
 */
#ifndef KATRA_PRELOAD_STAMPS_H
#define KATRA_PRELOAD_STAMPS_H

#include <katra/views.h>

#include "hook.h"

struct signaller {
	uint64_t time_ns;
	uint32_t tid;
};

extern struct stamp_table *stamp_table;

static inline bool stamping(void)
{
	return stamp_table && recording(KATRA_GROUP_SYNC);
}

/* The rest is only for while stamping(). */

/*
 * Comes before the real call. A @decisive signal is sure to end a wait, so a waiter that gets its
 * CPU late takes the first of them. Of other signals it takes the last.
 */
void stamp(uint64_t object, bool decisive);
/* The signals so far have been used up. */
void stamp_reset(uint64_t object);
/* Whether @object was signalled since @since_ns. That uses the signal up. */
bool stamp_take(uint64_t object, uint64_t since_ns, struct signaller *signaller);
/* Says who ended the calling thread's wait, which began at @since_ns. */
void write_waker(const struct signaller *signaller, uint64_t since_ns, enum katra_waker_way way);

/* Only the process that makes a pair of sockets can tell that they are one. 0 stands for none. */
void pair_note(uint32_t end, uint32_t other_end);
uint32_t pair_other_end(uint32_t end);

#endif
