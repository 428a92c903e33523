/* SPDX-License-Identifier: MIT */
/*
 * Writes an excerpt from a thread of its own, so that the draining goes on. The file takes its
 * name, the next number beside a base path, only once it is whole, and never another file's.
 */
#ifndef KATRA_RECORD_FLIGHT_SNAPSHOT_H
#define KATRA_RECORD_FLIGHT_SNAPSHOT_H

#include <pthread.h>

#include "code/symbols/keep.h"
#include "record/flight/history.h"
#include "util/error.h"

/* The caller fills in the first part, and may read the second after snapshot_wait(). */
struct snapshot {
	const char *base;
	const char *const *properties;
	const char *trigger;
	uint64_t trigger_frame_ns; /* the start of the frame that it is for, or 0 */
	struct excerpt excerpt;
	struct keeping names;

	char *path; /* NULL after a failure */
	uint64_t bytes;
	struct error error;

	pthread_t thread;
	bool threaded;
	bool done; /* atomic */
};

/* Whether snapshots could be made beside @base. It writes nothing. */
int snapshot_check(const char *base, struct error *error);

void snapshot_start(struct snapshot *snapshot);
bool snapshot_done(const struct snapshot *snapshot);
void snapshot_wait(struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);

#endif
