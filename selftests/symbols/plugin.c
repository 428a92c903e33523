// SPDX-License-Identifier: MIT
/* A library that keeps a CPU busy. */
#include "util/clock.h"

void plugin_work(void) __attribute__((visibility("default")));

void plugin_work(void)
{
	for (uint64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + NS_PER_S;
	     clock_ns(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (volatile int i = 0; i < 1000000; i++)
			continue;
}
