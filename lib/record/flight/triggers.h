/* SPDX-License-Identifier: MIT */
/*
 * When a flight recorder takes its next snapshot. A trigger that comes too soon after the last one
 * waits, and one snapshot serves all that are waiting. It is empty when zeroed, but for its window.
 */
#ifndef KATRA_RECORD_FLIGHT_TRIGGERS_H
#define KATRA_RECORD_FLIGHT_TRIGGERS_H

#include "record/flight/watch.h"

struct trigger {
	char text[64]; /* such as "a frame of 80.0 ms"; empty for none */
	bool hitch;
	uint64_t due_ns;
	struct long_frame worst; /* of the hitches that it serves, if any */
	uint64_t first_start_ns; /* of the first of them */
};

struct triggers {
	uint64_t window_ns;
	struct trigger waiting;
	uint64_t taken_ns;
	uint32_t crashed; /* a pid */
	uint64_t crashed_ns;
};

void triggers_request(struct triggers *triggers, const char *text);
void triggers_hitch(struct triggers *triggers, const struct long_frame *worst,
		    uint64_t first_start_ns);

/* Each sign of a crash. One crash gives several: its threads, its core dump, its wrappers. */
void triggers_crash(struct triggers *triggers, uint32_t pid, uint64_t now_ns);

bool triggers_pending(const struct triggers *triggers);
bool triggers_due(const struct triggers *triggers, uint64_t now_ns);
struct trigger triggers_take(struct triggers *triggers, uint64_t now_ns);

#endif
