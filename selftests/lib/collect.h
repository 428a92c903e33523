/* SPDX-License-Identifier: MIT */
/* A recorder inside a test: the real session and drain, with the events going to a function. */
#ifndef KATRA_SELFTESTS_COLLECT_H
#define KATRA_SELFTESTS_COLLECT_H

#include <sys/types.h>

#include "record/drain/drain.h"
#include "util/alloc.h"

struct collected {
	struct ktr_event event;
	struct ktr_entry entry;
};

struct collector {
	struct session session;
	struct drain drain;
	struct error error;
	/* If this is NULL the events are kept, for for_each_event(). */
	void (*on_event)(const struct ktr_event *event);
	VECTOR(struct collected *) events;
	uint64_t lost[KATRA_LANE_ALL]; /* by lane */
	uint64_t damaged;
};

/* In a guest the session is the module's; elsewhere it is in shared memory. 0 or -1. */
int collector_start(struct collector *collector, const struct session_options *options);

/* Runs @work in a child that is a target, and that exits with what it returns. */
pid_t collector_spawn(struct collector *collector, int (*work)(void *), void *argument);

/* Drains until @child has ended, and returns its status as a shell would. */
int collector_wait(struct collector *collector, pid_t child);

/* Stops the session and drains the rest. */
void collector_stop(struct collector *collector);

/* All of the above. Returns the child's pid if it exited with 0, else -1. */
pid_t collector_run(struct collector *collector, uint32_t groups, int (*work)(void *),
		    void *argument);

void collector_free(struct collector *collector);

/* The text of a key that came in one piece, or "". */
const char *collector_string(const struct collector *collector, uint64_t key);

/* The next event of @kind from *@at on, or NULL. */
const struct ktr_event *collector_next(const struct collector *collector, size_t *at,
				       enum katra_kind kind);

#define for_each_event(collector, event, kind) \
	for (size_t at_ = 0; ((event) = collector_next(collector, &at_, kind));)

/* Zeroed memory that a forked child shares. */
void *shared_memory(size_t size);

bool in_guest(void);

#endif
