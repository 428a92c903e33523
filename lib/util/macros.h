/* SPDX-License-Identifier: MIT */
#ifndef KATRA_UTIL_MACROS_H
#define KATRA_UTIL_MACROS_H

#include <stdint.h>
#include <sys/param.h> /* MIN, MAX */

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif
#define ALIGN_UP(value, to) (((value) + (to)-1) / (to) * (to))

/* Negative, zero or positive, as a comparison function returns. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define NOINLINE __attribute__((noinline))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define PRINTF_LIKE(format_at, first) __attribute__((format(printf, format_at, first)))

#define load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
#define store_release(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELEASE)

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL

static inline uint64_t add_capped(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

/* A computed time, kept far from overflow. */
static inline uint64_t to_ns(double ns)
{
	return ns > 0 ? (uint64_t)MIN(ns, 1e18) : 0;
}

/* By how much @a exceeds @b. */
static inline uint64_t excess(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

#endif
