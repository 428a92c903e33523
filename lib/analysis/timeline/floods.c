// SPDX-License-Identifier: MIT
#include "analysis/timeline/floods.h"

#include "trace/event.h"

/* A stretch of a thread's time, of which @left_ns were spent in calls. */
struct run {
	uint64_t start, end;
	uint64_t left_ns;
	struct scope scope;
};

/* A read may lie inside a call to a driver, but not inside another call to libc. */
static bool may_hold_calls(const struct interval *interval)
{
	return !interval->call.role || scope_is_own_call(&interval->call);
}

static bool waits_for_file(const struct interval *interval)
{
	return interval->state == THREAD_BLOCKED &&
	       (syscall_class_of(interval) == SYSCALL_FILE || interval->wait.io);
}

static bool may_run(const struct interval *interval)
{
	return interval->state == THREAD_RUNNING || interval->state == THREAD_UNKNOWN;
}

static bool is_any(const struct interval *interval)
{
	return true;
}

/* Gives the calls' time to the latest intervals that @fits, and cuts the last that it needs. */
static void mark(struct timeline *timeline, const struct thread *thread, struct run *calls,
		 bool (*fits)(const struct interval *interval))
{
	for (struct interval *interval = timeline_interval(timeline, thread->now.prev);
	     interval && interval->end > calls->start && calls->left_ns &&
	     spend(&timeline->budget, 1);
	     interval = timeline_interval(timeline, interval->prev)) {
		uint64_t ns = interval->end - MAX(interval->start, calls->start);

		if (interval->end > calls->end || !may_hold_calls(interval) || !fits(interval))
			continue;
		ns = MIN(ns, calls->left_ns);
		calls->left_ns -= ns;
		timeline_divide(timeline, interval, interval->end - ns);
		interval->call = calls->scope;
		interval->owner = calls->scope;
	}
}

/* A sum has the calls' time and their millisecond, but not their places in it. */
void floods_sum(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_sum_payload *sum = KTR_PAYLOAD(event, SUM, sum);
	const struct thread *thread;
	struct run calls;

	/* Another thread's sum is written only as the process ends. */
	if (!sum || sum->tid != event->tid)
		return;
	calls.end = excess(event->time, sum->age_ns);
	calls.start = excess(calls.end, sum->duration_ns);
	calls.left_ns = sum->total_ns;
	calls.scope = scope_of_sum(event);
	thread = timeline_split(timeline, event);
	timeline_since(timeline, thread, calls.end);
	mark(timeline, thread, &calls, waits_for_file);
	mark(timeline, thread, &calls, may_run);
}

void floods_begin(struct timeline *timeline, const struct ktr_event *event)
{
	uint64_t start = ktr_begin_time(event);
	struct thread *thread;
	struct open_span *span;

	if (likely(start == event->time))
		return;
	thread = timeline_thread(timeline, event->tid);
	if (!thread->depth)
		return;
	span = &thread->spans[thread->depth - 1];
	span->start = start;
	mark(timeline, thread, &(struct run){ start, event->time, UINT64_MAX, span->scope },
	     is_any);
}
