/* SPDX-License-Identifier: MIT */
/* When the observer looks at /proc: only while a frame is overdue, and within an allowance. */
#ifndef KATRA_RECORD_OBSERVE_SCHEDULE_H
#define KATRA_RECORD_OBSERVE_SCHEDULE_H

#include <stdbool.h>
#include <stdint.h>

/* Ready when zeroed. Times are CLOCK_MONOTONIC. */
struct schedule {
	bool looking;
	uint64_t began_ns; /* of the looks at this frame */
	uint64_t looked_ns; /* when the last one began */
	uint64_t surveyed_ns;
	uint64_t next_ns;
	uint64_t rested_ns; /* no look comes earlier, unless it is asked for */
	uint64_t paid_until; /* the looks so far have used the allowance up to here */
	uint64_t calm_ns; /* for how long it may rest while no frames come */
};

/* What the recorder wants of a round. */
enum urge {
	URGE_NONE,
	URGE_CATCH_UP,
	URGE_LOOK,
	URGE_END
};

struct turn {
	bool looks;
	bool surveys; /* the other processes too */
	bool late; /* it is the frame's first, and the frame has been overdue for long */
	uint64_t since_ns; /* the look before, or when the frame became overdue */
	bool last; /* the frame has ended */
};

/* @due_ns is when the frame under way is overdue, or UINT64_MAX. */
struct turn schedule_turn(struct schedule *schedule, uint64_t now, uint64_t due_ns, enum urge urge);

/* After a look, which took this much CPU time. */
void schedule_charge(struct schedule *schedule, uint64_t now, uint64_t cost_ns);

/* After each round. With @busy, the processes have done much, or would not tell of a frame. */
void schedule_note_round(struct schedule *schedule, bool busy);

/* When the next round is. With @has_buffers, those must be emptied meanwhile. */
uint64_t schedule_next(const struct schedule *schedule, uint64_t now, uint64_t due_ns,
		       bool has_buffers);

#endif
