/* SPDX-License-Identifier: MIT */
/* The span of a sleep. */
#ifndef KATRA_PRELOAD_SLEEP_H
#define KATRA_PRELOAD_SLEEP_H

#include <string.h>

#include "sums.h"
#include "wait.h"

/* A timespec or a timeval, as the plain calls take it and as i386's calls for 64-bit time do. */
struct span_of_time {
	long seconds, fraction;
};

struct span_of_time64 {
	int64_t seconds;
	long fraction;
};

#define DURATION_NS(time, unit_ns) \
	(readable(time, sizeof(*time)) ? time->seconds * NS_PER_S + time->fraction * unit_ns : 0)

#define IS_ZERO(time) (time && !time->seconds && !time->fraction)

/* A hook's whole body. */
#define SLEEP(name, duration_ns, real_call)                                           \
	do {                                                                          \
		struct katra_named_payload named;                                     \
		__typeof__(real_call) result;                                         \
		uint64_t span;                                                        \
                                                                                      \
		if (recording(KATRA_GROUP_FILE))                                      \
			sums_before_wait();                                           \
		if (!recording_sync())                                                \
			return real_call;                                             \
		named.key = katra_write_string(name, strlen(name));                   \
		named.value = duration_ns;                                            \
		span = katra_span_id();                                               \
		katra_write_named(KATRA_KIND_SLEEP, KATRA_PHASE_BEGIN, span, &named); \
		result = real_call;                                                   \
		katra_write_named(KATRA_KIND_SLEEP, KATRA_PHASE_END, span, &named);   \
		return result;                                                        \
	} while (0)

#endif
