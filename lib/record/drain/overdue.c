// SPDX-License-Identifier: MIT
#include "record/drain/overdue.h"

#include "record/launch/status.h"

/* Shorter than any freeze. */
#define SILENCE_MIN_NS (750 * NS_PER_MS)

/* How exactly a freeze's length is known. */
#define PERIOD_NS(silence_ns) MAX(100 * NS_PER_MS, (silence_ns) / 64)

/* How long a wrapper script may take to pass on the status of a game that hung. */
#define STATUS_WAIT_NS NS_PER_S

static bool is_silent(const struct overdue *overdue, const struct drain *drain)
{
	return overdue->pid && !overdue->gone &&
	       excess(drain_time(drain), overdue->presented_ns) >= SILENCE_MIN_NS;
}

static bool awaits_status(struct overdue *overdue, uint64_t now_ns)
{
	overdue->missed_ns = overdue->missed_ns ?: now_ns;
	return overdue->noted_ns && !overdue->killed &&
	       now_ns < overdue->missed_ns + STATUS_WAIT_NS;
}

uint64_t overdue_next_ns(const struct overdue *overdue)
{
	if (!overdue->pid || overdue->gone)
		return UINT64_MAX;
	return MAX(overdue->presented_ns + SILENCE_MIN_NS,
		   overdue->noted_ns + PERIOD_NS(overdue_silence(overdue)));
}

void overdue_step(struct overdue *overdue, struct drain *drain, bool now)
{
	union ktr_payload payload = { .raw.overdue.state = KATRA_OVERDUE_ALIVE };

	if (!is_silent(overdue, drain) || (!now && drain_time(drain) < overdue_next_ns(overdue)))
		return;
	if (overdue->dismissed_ns &&
	    overdue->dismissed_ns < overdue->presented_ns + SILENCE_MIN_NS) {
		overdue->gone = true;
		overdue->killed = false;
		payload.raw.overdue.state = KATRA_OVERDUE_EXITED;
	} else if (overdue->missed_ns || !process_lives(overdue->pid)) {
		/* Its last events, a present perhaps, must come before the news of its end. */
		drain_pass(drain, true);
		if (!is_silent(overdue, drain) ||
		    (!now && awaits_status(overdue, drain_time(drain))))
			return;
		overdue->gone = true;
		payload.raw.overdue.state =
			overdue->killed ? KATRA_OVERDUE_KILLED : KATRA_OVERDUE_EXITED;
	}
	if (!overdue->gone)
		overdue->noted_ns = drain_time(drain);
	drain_note_of(drain, KATRA_KIND_FRAME_OVERDUE, overdue->pid, &payload);
}
