// SPDX-License-Identifier: MIT
/* Sleeping on purpose. */
#include <time.h>

#include "sleep.h"

#define TIMED_HOOKS(time_type, nanosleep, clock_nanosleep)                                   \
	HOOK(int, nanosleep, const struct time_type *time, void *left)                       \
	{                                                                                    \
		SLEEP("nanosleep", DURATION_NS(time, 1), REAL(nanosleep)(time, left));       \
	}                                                                                    \
	HOOK(int, clock_nanosleep, clockid_t clock, int flags, const struct time_type *time, \
	     void *left)                                                                     \
	{                                                                                    \
		SLEEP("clock_nanosleep", flags &TIMER_ABSTIME ? 0 : DURATION_NS(time, 1),    \
		      REAL(clock_nanosleep)(clock, flags, time, left));                      \
	}

TIMED_HOOKS(span_of_time, nanosleep, clock_nanosleep)
#ifdef __i386__
TIMED_HOOKS(span_of_time64, __nanosleep64, __clock_nanosleep_time64)
#endif

HOOK(int, usleep, unsigned int us)
{
	SLEEP("usleep", us * NS_PER_US, REAL(usleep)(us));
}

HOOK(unsigned int, sleep, unsigned int seconds)
{
	SLEEP("sleep", seconds * NS_PER_S, REAL(sleep)(seconds));
}
