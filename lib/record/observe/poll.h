/* SPDX-License-Identifier: MIT */
/*
 * Works out switches for the threads that perf does not follow. Between two looks the kernel's sums
 * say how long a thread ran and how long it waited for a CPU, but not in what order.
 */
#ifndef KATRA_RECORD_OBSERVE_POLL_H
#define KATRA_RECORD_OBSERVE_POLL_H

#include "record/observe/tasks.h"

/* A look at this many takes about 3 ms. */
#define POLLED_THREADS_MAX 512

/* Ready when zeroed and given its tasks. */
struct poller {
	struct tasks *tasks;
	id_vector pids; /* in the order in which they were admitted */
	id_vector tids;
	bool late; /* the look comes long after it was due; the caller sets this */
	bool crowded; /* some threads were left out */
};

void poller_free(struct poller *poller);

/* @pid is in the recorder's namespace. */
void poller_admit(struct poller *poller, uint32_t pid);

/* Forgets the processes that have exited. Call it before their ids can be given to others. */
void poller_sweep(struct poller *poller);

/* Its events reach back to the look before. */
void poller_look(struct poller *poller);

/* After the last look at a frame: nothing is known of the threads until the next. */
void poller_rest(struct poller *poller);

#endif
