// SPDX-License-Identifier: MIT
#include "record/drain/timebase.h"

#include "util/macros.h"

/* The rate is taken as known after this long. */
#define BASELINE_NS (50 * NS_PER_MS)

/* After this it is right to a thousandth, since a pair is read within a microsecond. */
#define ROUGH_BASELINE_NS NS_PER_MS

/* Far more than a pair's own error, or what NTP can do. */
#define TOLERANCE_NS (2 * NS_PER_MS)
#define TOLERANCE_RATE 0.15

void timebase_reset(struct timebase *base, const struct katra_clock_pair *pair)
{
	base->line.anchor = pair->time;
	base->line.anchor_ns = pair->monotonic_ns;
	base->line.slope = base->line.slope ?: 1ULL << 32;
	base->first = *pair;
	base->last = *pair;
}

static bool plausible(const struct timebase *base, const struct katra_clock_pair *pair)
{
	double baseline = (double)(base->last.monotonic_ns - base->first.monotonic_ns);
	double passed = (double)(pair->monotonic_ns - base->last.monotonic_ns), expected;

	if (pair->time < base->line.anchor || pair->monotonic_ns < base->line.anchor_ns)
		return false;
	if (baseline < BASELINE_NS)
		return true;
	expected = (double)(int64_t)(pair->time - base->last.time) * baseline /
		   (double)(base->last.time - base->first.time);
	return __builtin_fabs(expected - passed) <= TOLERANCE_NS + TOLERANCE_RATE * passed;
}

bool timebase_update(struct timebase *base, const struct katra_clock_pair *pair)
{
	if (!plausible(base, pair))
		return false;
	if (pair->time > base->line.anchor && pair->monotonic_ns > base->line.anchor_ns)
		base->line.slope =
			MAX(((unsigned __int128)(pair->monotonic_ns - base->line.anchor_ns) << 32) /
				    (pair->time - base->line.anchor),
			    1);
	base->last = *pair;
	return true;
}

uint64_t timebase_watermark(const struct timebase *base, uint64_t margin_ns)
{
	uint64_t margin = ((unsigned __int128)margin_ns << 32) / base->line.slope;

	return base->last.time - MIN(margin, base->last.time - base->line.anchor);
}

uint32_t timebase_ticks_per_ms(const struct timebase *base)
{
	uint64_t ns = base->last.monotonic_ns - base->first.monotonic_ns;

	if (ns < ROUGH_BASELINE_NS)
		return 0;
	return (unsigned __int128)(base->last.time - base->first.time) * NS_PER_MS / ns;
}

void timebase_advance(struct timebase *base, uint64_t time)
{
	base->line.anchor_ns = timebase_ns(base, time);
	base->line.anchor = MAX(time, base->line.anchor);
}
