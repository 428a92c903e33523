/* SPDX-License-Identifier: MIT */
/*
 * Writes frame_overdue events while the process that presented last presents no more. A game that
 * hangs makes no events, so without these the trace would end at its last frame.
 */
#ifndef KATRA_RECORD_DRAIN_OVERDUE_H
#define KATRA_RECORD_DRAIN_OVERDUE_H

#include "record/drain/drain.h"

/* Ready when zeroed. */
struct overdue {
	uint32_t pid; /* 0 if there is none to look at */
	uint64_t presented_ns;
	uint64_t noted_ns; /* when it was last seen alive and silent, or 0 */
	uint64_t missed_ns; /* when it was first found dead, or 0 */
	bool gone;

	/* The caller sets these. */
	bool killed; /* a signal has ended the process, or the command around it */
	uint64_t dismissed_ns; /* when the user told it to end, or 0 */
};

static inline void overdue_present(struct overdue *overdue, uint32_t pid, uint64_t time)
{
	*overdue = (struct overdue){ pid, time, .dismissed_ns = overdue->dismissed_ns };
}

/* After each pass of the drain. With @now it does not wait for its next turn. */
void overdue_step(struct overdue *overdue, struct drain *drain, bool now);

/* When the drain gets to its next turn, unless a frame comes; or UINT64_MAX. */
uint64_t overdue_next_ns(const struct overdue *overdue);

/* For how long the process is known to have lived without a frame. */
static inline uint64_t overdue_silence(const struct overdue *overdue)
{
	return excess(overdue->noted_ns, overdue->presented_ns);
}

#endif
