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
	bool polled : 1; /* or the recorder estimates them, from /proc */
	bool own_calls : 1; /* it has made calls that a driver's threads do not */
	bool server : 1; /* it serves calls, and ends waits on behalf of others */
	bool display : 1; /* a driver's, which only passes images to and from the display */
	bool runtime : 1; /* it belongs to DXVK or the like */
	bool feeds_runtime : 1; /* it hands that its work, so it is the game's render thread */
};

/* How a thread can wait without blocking on what it waits for. */
enum spin {
	SPIN_NONE,
	SPIN_PAUSE,
	SPIN_YIELD,
	SPIN_POLL, /* in short sleeps */
};

#define WAIT_STACK_BITS 24

/* How a thread left the CPU. */
struct wait {
	uint64_t site; /* the name of the kernel function that it blocked in */
	uint8_t known_site; /* an index into known_sites[] */
	uint8_t syscall; /* an index into syscalls[] */
	uint8_t spin;
	bool uninterruptible : 1;
	bool io : 1; /* the kernel's iowait flag */
	bool stopped : 1;
	bool unborn : 1; /* this is the time before the thread was created */
	bool timed_out : 1; /* says the call's own result */
	bool answered : 1; /* which can also say that it did not */
	bool retried : 1; /* it timed out, and another wait followed before any present */
	bool overran : 1; /* the sleep went on for longer than was asked */
	bool signalled : 1; /* a signal's handler held the thread; the waker is its sender */
	bool interrupted : 1; /* a signal ended this wait on a lock, and not the lock's holder */
	bool inferred : 1; /* this stands for a spin, and is in no timeline */
	uint32_t stack : WAIT_STACK_BITS; /* see samples_note_wait() */
};

enum waker_kind {
	WAKER_UNKNOWN,
	WAKER_TASK,
	WAKER_HARDIRQ,
	WAKER_DISK, /* the completion of a block request */
	WAKER_CHILD, /* a process that was started in this frame */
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
	uint16_t cpu; /* that it got in the end */
	bool unsure; /* others may have had more of it */
	bool same_driver; /* they work for the same driver as this thread */
	bool just_woken; /* by this thread, which may have been about to wait for them */
};

struct interval {
	uint64_t start;
	uint64_t end;
	uint64_t prev; /* the thread's interval before this one; 0 for none */

	uint64_t zone; /* the innermost zone's name */
	struct scope owner; /* the innermost span that gives a cause */
	struct scope call; /* the innermost call */
	uint64_t peer; /* the name of what a slow call waited for */

	struct wait wait;
	struct waker waker;
	union {
		struct stay stay; /* when running */
		struct competitors competitors; /* when runnable */
		uint64_t disk; /* when blocked: its name */
	};

	uint64_t fault_start; /* from here on it was in a major fault; 0 for none */
	uint64_t fault_file;
	bool fault_on_swap : 1;
	bool fault_ends : 1;
	bool spans_lost : 1;
	bool spans_mended : 1;
	bool copy : 1; /* of the first part of another; only a waker links to it */
	bool finishes : 1; /* a job: the thread then rests, or has ended a long call */

	uint8_t purpose; /* of that slow call */
	uint8_t state; /* enum thread_state */
	struct traits thread;
	uint32_t tid;
	uint32_t pid;
};

static inline enum syscall_class syscall_class_of(const struct interval *interval)
{
	return syscalls[interval->wait.syscall].class;
}

/* Its start was lost, or the recorder did not look at it. */
static inline bool is_undescribed(const struct interval *wait)
{
	return !wait->wait.syscall && !wait->wait.site;
}

/* A wait on Windows objects is an ioctl under ntsync. */
static inline bool timed_out(const struct interval *wait)
{
	bool timed = syscall_class_of(wait) == SYSCALL_TIMED ||
		     (syscall_class_of(wait) == SYSCALL_DEVICE &&
		      wait->call.kind == KATRA_KIND_SYNC_WAIT);

	return wait->wait.timed_out ||
	       (wait->waker.kind == WAKER_HARDIRQ && timed && !wait->wait.answered);
}

#endif
