/* SPDX-License-Identifier: MIT */
#ifndef KATRA_UTIL_THREAD_H
#define KATRA_UTIL_THREAD_H

#include <pthread.h>
#include <stdbool.h>

#include "util/clock.h"

/* False if the thread has not ended by then. */
static inline bool join_within(pthread_t thread, uint64_t ns)
{
	struct timespec deadline = timespec_of(clock_ns(CLOCK_REALTIME) + ns);

	return !pthread_timedjoin_np(thread, NULL, &deadline);
}

#endif
