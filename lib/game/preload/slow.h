/* SPDX-License-Identifier: MIT */
/* Calls that are too frequent for a span each. They are timed, and written only if slow. */
#ifndef KATRA_PRELOAD_SLOW_H
#define KATRA_PRELOAD_SLOW_H

#include "hook.h"
#include "sums.h"
#include "util/clock.h"

/* Above a round trip to an idle server, and below what makes a frame late. */
#define SLOW_CALL_NS (2 * NS_PER_MS)

struct slow_call {
	const char *name;
	uint64_t started_ns; /* 0 if the call is not timed */
	int error; /* errno after it */
};

static inline struct slow_call slow_begin(const char *name, bool timed)
{
	if (timed)
		sums_before_wait();
	return (struct slow_call){ name, timed ? monotonic_ns() : 0 };
}

static inline bool was_slow(const struct slow_call *call)
{
	return call->started_ns && unlikely(monotonic_ns() - call->started_ns >= SLOW_CALL_NS);
}

/* After any other failure of a poll or its kin, the arguments may be bad. */
static inline bool did_wait(const struct slow_call *call, int result)
{
	return result >= 0 || call->error == EINTR;
}

/* @report may change errno, but must reach no cancellation point: the call has had its effect. */
#define IF_SLOW(call, report)                 \
	do {                                  \
		if (was_slow(&(call))) {      \
			(call).error = errno; \
			report;               \
			errno = (call).error; \
		}                             \
	} while (0)

/* A hook's whole body. @report is an expression of `slow` and of the real call's `result`. */
#define TIMED(name, timed, real_call, report)  \
	do {                                   \
		__typeof__(real_call) result;  \
		struct slow_call slow;         \
                                               \
		if (!(timed))                  \
			return real_call;      \
		slow = slow_begin(name, true); \
		result = real_call;            \
		IF_SLOW(slow, report);         \
		return result;                 \
	} while (0)

void slow_write(const struct slow_call *call, enum katra_calls_purpose purpose, uint64_t object,
		bool timed_out);

/*
 * A burst is a run of quick calls with hardly anything between them. Only the next call could show
 * that it has ended, so it is written as it goes, in slices. Its last part of a slice is left out.
 */
struct burst {
	uint64_t slice_ns; /* when the slice that is not yet written began */
	uint64_t last_ns; /* when the last call ended */
	uint64_t spare_ns; /* once it has filled a slice, interrupts may take this much of the next
			    */
};

/* Whether a call that began at @started_ns begins a new burst. */
bool burst_restarts(struct burst *burst, uint64_t started_ns);
/* Notes the end of a call, and says whether it is time for burst_write(). */
bool burst_fills_slice(struct burst *burst, uint64_t ended_ns);
/* The caller has filled in all of @calls but the name and the duration. */
void burst_write(struct burst *burst, const char *name, struct katra_calls_payload *calls);

#endif
