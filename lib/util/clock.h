/* SPDX-License-Identifier: MIT */
/* The two clocks of a session. Header only, so that code inside a game can use it. */
#ifndef KATRA_UTIL_CLOCK_H
#define KATRA_UTIL_CLOCK_H

#include <stdint.h>
#include <string.h>
#include <time.h>

#include "util/macros.h"

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static inline struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };
}

static inline uint64_t monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* The CPU's counter, read as a writer reads it. */
static inline uint64_t counter_read(void)
{
#ifdef __aarch64__
	uint64_t value;

	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(value));
	return value;
#else
	return __builtin_ia32_rdtsc();
#endif
}

/* No instruction crosses this, a read of the counter included. */
static inline void counter_fence(void)
{
#ifdef __aarch64__
	__asm__ volatile("dsb ish; isb" ::: "memory");
#else
	__asm__ volatile("lfence" ::: "memory");
#endif
}

/* What a time namespace adds to CLOCK_MONOTONIC, from the text of /proc/self/timens_offsets. */
static inline int64_t parse_time_offset(const char *text)
{
	int64_t fields[2] = { 0, 0 };

	if (strncmp(text, "monotonic", 9) != 0)
		return 0;
	text += 9;
	for (int i = 0; i < 2; i++) {
		int64_t sign = 1;

		for (; *text == ' ' || *text == '-'; text++)
			sign = *text == '-' ? -1 : sign;
		for (; *text >= '0' && *text <= '9'; text++)
			fields[i] = fields[i] * 10 + sign * (*text - '0');
	}
	return fields[0] * (int64_t)NS_PER_S + fields[1];
}

#endif
