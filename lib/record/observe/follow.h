/* SPDX-License-Identifier: MIT */
/* Turns perf's records of the command and its descendants into events. */
#ifndef KATRA_RECORD_OBSERVE_FOLLOW_H
#define KATRA_RECORD_OBSERVE_FOLLOW_H

#include "record/observe/perf.h"
#include "record/observe/tasks.h"

struct follower {
	struct tasks *tasks;
	struct perf perf;
	int64_t time_offset_ns; /* of the recorder's time namespace */
	bool overdue; /* a frame is, so more may be spent on each stack */
};

/* Takes the records up to @time. */
void follow_until(struct follower *follower, uint64_t time);

/* Finds out how each thread waits that has blocked since it was last looked at. */
void follow_look(struct follower *follower);

#endif
