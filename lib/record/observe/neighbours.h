/* SPDX-License-Identifier: MIT */
/* Who else used a CPU or a disk while a frame was overdue, and what pressure the game was under. */
#ifndef KATRA_RECORD_OBSERVE_NEIGHBOURS_H
#define KATRA_RECORD_OBSERVE_NEIGHBOURS_H

#include "record/observe/tasks.h"

#define PRESSURES 3

/* Ready when zeroed and given its tasks. */
struct neighbours {
	struct tasks *tasks;
	uint64_t surveyed_ns; /* 0 until the first survey of a frame */
	struct map usage; /* by pid */
	id_vector pids;
	char *pressure_folder; /* of the game's cgroup, or NULL */
	uint64_t stalled_us[PRESSURES];
};

/* The first one only takes the readings that the next ones are compared with. */
void neighbours_survey(struct neighbours *neighbours, uint32_t game_pid);

/* After a frame's last survey. It frees everything. */
void neighbours_rest(struct neighbours *neighbours);

#endif
