/* SPDX-License-Identifier: MIT */
/*
 * An interval is a stretch of one thread's time in which neither its state nor its open spans
 * changed. Intervals are what the timeline stage makes of events, and all that later stages read.
 */
#ifndef KATRA_ANALYSIS_TIMELINE_INTERVAL_H
#define KATRA_ANALYSIS_TIMELINE_INTERVAL_H

#include "analysis/result.h"
#include "analysis/timeline/calls.h"

/* What is true of a thread as a whole. Its intervals each get a copy. */
struct traits {
	bool watched : 1; /* the kernel records its every switch */
	bool own_calls : 1; /* it has made calls that a driver's threads do not */
	bool server : 1; /* it serves calls, and ends waits on behalf of others */
};

/* How a thread left the CPU. */
struct wait {
	uint64_t site; /* the name of the kernel function that it blocked in */
	uint8_t known_site; /* an index into known_sites[] */
	uint8_t syscall; /* an index into syscalls[] */
	bool uninterruptible;
	bool io; /* the kernel's iowait flag */
	bool stopped;
	bool unborn; /* this is the time before the thread was created */
	bool timed_out; /* says the call's own result */
	bool retried; /* it timed out, and another wait followed before any present */
};

enum waker_kind {
	WAKER_UNKNOWN,
	WAKER_TASK,
	WAKER_HARDIRQ,
	WAKER_DISK, /* the completion of a block request */
};

/* What ended a wait. */
struct waker {
	uint64_t interval; /* where the path goes on; 0 for nowhere */
	uint32_t tid;
	uint8_t kind; /* as the kernel saw it */
	struct traits traits;
	bool guessed; /* a server may have ended the wait on behalf of another thread */
	bool deadlock; /* nothing will end it: the thread named holds the lock, and waits in turn */
};

/* The module counts minor faults for a whole stay on a CPU, and does not time them. */
struct stay {
	uint64_t ns;
	uint32_t minor_faults;
};

/* Who had the CPU while a thread was ready to run. */
struct competitors {
	uint32_t first; /* 0 for nobody */
	uint32_t last;
	bool unsure; /* others may have had more of it */
	bool same_driver; /* they work for the same driver as this thread */
};

struct interval {
	uint64_t start;
	uint64_t end;
	uint64_t prev; /* the thread's interval before this one; 0 for none */

	uint64_t zone; /* the innermost zone's name */
	struct scope owner; /* the innermost span that gives a cause */
	struct scope call; /* the innermost call */

	struct wait wait;
	struct waker waker;
	union {
		struct stay stay; /* when running */
		struct competitors competitors; /* when runnable */
		uint64_t disk; /* when blocked: its name */
	};

	uint64_t fault_start; /* from here on it was in a major fault; 0 for none */
	uint64_t fault_file;
	bool fault_on_swap;
	bool fault_ends;

	uint8_t state; /* enum thread_state */
	struct traits thread;
	bool spans_lost;
	bool spans_mended;
	bool copy; /* of the first part of another; only a waker links to it */
	uint32_t tid;
	uint32_t pid;
};

static inline enum syscall_class syscall_class_of(const struct interval *interval)
{
	return syscalls[interval->wait.syscall].class;
}

static inline bool timed_out(const struct interval *wait)
{
	return wait->wait.timed_out ||
	       (wait->waker.kind == WAKER_HARDIRQ && syscall_class_of(wait) == SYSCALL_TIMED);
}

#endif
