/* SPDX-License-Identifier: MIT */
/*
 * Turns a session's clock into CLOCK_MONOTONIC. The map is a chain of straight lines, each from
 * where the last one was left to the newest clock pair: it never jumps, never runs backwards, and
 * follows NTP's corrections.
 */
#ifndef KATRA_RECORD_DRAIN_TIMEBASE_H
#define KATRA_RECORD_DRAIN_TIMEBASE_H

#include <stdbool.h>
#include <stdint.h>

#include <katra/ioctl.h>

#include "trace/writer.h"

struct timebase {
	struct ktr_line line;
	struct katra_clock_pair first; /* of this epoch */
	struct katra_clock_pair last;
};

/* Starts an epoch at @pair. */
void timebase_reset(struct timebase *base, const struct katra_clock_pair *pair);

/* Aims the line at @pair. Returns false, and changes nothing, if the clocks have come apart. */
bool timebase_update(struct timebase *base, const struct katra_clock_pair *pair);

/* The session's time @margin_ns before the last pair, but not before the anchor. */
uint64_t timebase_watermark(const struct timebase *base, uint64_t margin_ns);

/* The rate since the epoch began, or 0 while that is too short to tell. */
uint32_t timebase_ticks_per_ms(const struct timebase *base);

/* Nothing earlier than @time is expected any more: the next line starts there. */
void timebase_advance(struct timebase *base, uint64_t time);

static inline uint64_t timebase_ns(const struct timebase *base, uint64_t time)
{
	return ktr_line_ns(&base->line, time);
}

#endif
