// SPDX-License-Identifier: MIT
/* Sleeping on purpose. */
#include <poll.h>
#include <string.h>
#include <time.h>

#include "game/wine/unix/wine.h"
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

#define SLEEP(name, sleeps, duration_ns, real_call)                                   \
	do {                                                                          \
		struct katra_named_payload named;                                     \
		__typeof__(real_call) result;                                         \
		uint64_t span;                                                        \
                                                                                      \
		if (!recording_sync() || !(sleeps))                                   \
			return real_call;                                             \
		named.key = katra_write_string(name, strlen(name));                   \
		named.value = duration_ns;                                            \
		span = katra_span_id();                                               \
		katra_write_named(KATRA_KIND_SLEEP, KATRA_PHASE_BEGIN, span, &named); \
		result = real_call;                                                   \
		katra_write_named(KATRA_KIND_SLEEP, KATRA_PHASE_END, span, &named);   \
		return result;                                                        \
	} while (0)

/* Wine makes a Windows program's Sleep() out of a select() on nothing. */
static const char *name_of_select(const void *caller)
{
	return in_ntdll(caller) ? "Sleep" : "select";
}

#define TIMED_HOOKS(time_type, nanosleep, clock_nanosleep, select)                              \
	HOOK(int, nanosleep, const struct time_type *time, void *left)                          \
	{                                                                                       \
		SLEEP("nanosleep", true, DURATION_NS(time, 1), REAL(nanosleep)(time, left));    \
	}                                                                                       \
	HOOK(int, clock_nanosleep, clockid_t clock, int flags, const struct time_type *time,    \
	     void *left)                                                                        \
	{                                                                                       \
		SLEEP("clock_nanosleep", true, flags &TIMER_ABSTIME ? 0 : DURATION_NS(time, 1), \
		      REAL(clock_nanosleep)(clock, flags, time, left));                         \
	}                                                                                       \
	HOOK(int, select, int fds, void *reads, void *writes, void *errors,                     \
	     struct time_type *time)                                                            \
	{                                                                                       \
		SLEEP(name_of_select(__builtin_return_address(0)), !fds,                        \
		      DURATION_NS(time, NS_PER_US),                                             \
		      REAL(select)(fds, reads, writes, errors, time));                          \
	}

TIMED_HOOKS(span_of_time, nanosleep, clock_nanosleep, select)
#ifdef __i386__
TIMED_HOOKS(span_of_time64, __nanosleep64, __clock_nanosleep_time64, __select64)
#endif

HOOK(int, usleep, unsigned int us)
{
	SLEEP("usleep", true, us * NS_PER_US, REAL(usleep)(us));
}

HOOK(unsigned int, sleep, unsigned int seconds)
{
	SLEEP("sleep", true, seconds * NS_PER_S, REAL(sleep)(seconds));
}

HOOK(int, poll, struct pollfd *fds, nfds_t count, int ms)
{
	SLEEP("poll", !count && ms, MAX(ms, 0) * NS_PER_MS, REAL(poll)(fds, count, ms));
}
