// SPDX-License-Identifier: MIT
#include "analysis/timeline/links.h"

#include <string.h>

/* A polled thread seems to run on until the recorder's next look. Longer is a signal's handler. */
#define POLL_LAG_NS (8 * NS_PER_MS)

void timeline_cut(struct timeline *timeline, struct thread *thread, uint64_t time)
{
	if (time > thread->now.start)
		timeline_close(timeline, thread, time, thread->now.state);
}

/* The last of these intervals that begins before @time, or 0. */
static uint64_t back_to(struct timeline *timeline, uint64_t sequence, uint64_t time)
{
	const struct interval *interval;

	while ((interval = timeline_interval(timeline, sequence)) && interval->start >= time)
		sequence = spend(&timeline->budget, 1) ? interval->prev : 0;
	return interval ? sequence : 0;
}

static struct waker waker_of(struct timeline *timeline, struct thread *thread, struct signal signal)
{
	timeline_cut(timeline, thread, signal.time);
	return (struct waker){ back_to(timeline, thread->now.prev, signal.time), signal.tid,
			       WAKER_TASK, thread->now.thread, signal.guessed };
}

/* Whether this part of a call is the wait itself. A stop or a disk has its own end. */
static bool settle_as_wait(struct interval *interval)
{
	if (interval->state == THREAD_RUNNING && interval->thread.polled &&
	    interval->end - interval->start < POLL_LAG_NS)
		timeline_open(interval, THREAD_BLOCKED);
	return (interval->state == THREAD_BLOCKED || interval->state == THREAD_UNKNOWN) &&
	       !interval->wait.stopped && !interval->wait.io && !interval->waker.tid;
}

static bool retakes_mutex(const struct interval *interval)
{
	return interval->call.kind == KATRA_KIND_SYNC_WAIT &&
	       interval->call.variant == KATRA_SYNC_CONDVAR;
}

/*
 * From the signal on, the thread was ready to run. Only exact switches can tell that from a second
 * wait in the same call, which a condition variable makes for its mutex.
 */
static void mark_woken(struct interval *interval, bool holds_signal)
{
	if (interval->state == THREAD_UNKNOWN && !retakes_mutex(interval)) {
		interval->call = (struct scope){ 0 };
		interval->peer = 0;
	}
	if (interval->state != THREAD_BLOCKED || !holds_signal || interval->wait.stopped ||
	    interval->wait.io || (interval->thread.polled && retakes_mutex(interval)))
		return;
	timeline_open(interval, THREAD_RUNNABLE);
}

/* If the recorder has seen the wait for a CPU, it knows better when that began. */
static uint64_t time_of_wakeup(struct timeline *timeline, const struct thread *thread,
			       uint64_t time)
{
	const struct interval *next = &thread->now, *wait;

	while ((wait = timeline_interval(timeline, next->prev)) && wait->start > time &&
	       spend(&timeline->budget, 1))
		next = wait;
	if (wait && wait->state == THREAD_BLOCKED && wait->end > time &&
	    next->state == THREAD_RUNNABLE && wait->end - time < POLL_LAG_NS)
		return wait->end;
	return time;
}

static void end_wait(struct timeline *timeline, struct thread *thread,
		     const struct ktr_event *event, uint64_t time)
{
	struct interval *interval;

	timeline_cut(timeline, thread, time);
	if (thread->now.thread.watched)
		timeline_split(timeline, event);
	else
		mark_woken(&thread->now, false);
	for (interval = timeline_since(timeline, thread, time);
	     interval && interval->start >= time && spend(&timeline->budget, 1);
	     interval = timeline_interval(timeline, interval->prev)) {
		mark_woken(interval, interval->start == time);
	}
}

static bool is_new_child(const struct timeline *timeline, const struct thread *waker,
			 const struct thread *thread)
{
	return waker->now.pid != thread->now.pid && timeline->presented &&
	       waker->born >= timeline->presented;
}

void link_wait(struct timeline *timeline, const struct ktr_event *event, uint64_t start,
	       struct signal signal)
{
	struct thread *thread = timeline_thread(timeline, event->tid);
	struct thread *other = map_get(&timeline->threads, signal.tid);
	struct interval *wait;
	struct waker waker;

	if (!other || other == thread || signal.time < start || signal.time < timeline->spans_since)
		return;
	signal.time = time_of_wakeup(timeline, thread, signal.time);
	memmove(thread->woken_by + 1, other->woken_by, (HOPS_KEPT - 1) * sizeof(signal.tid));
	thread->woken_by[0] = signal.tid;
	timeline_note_feeder(thread, other);
	waker = waker_of(timeline, other, signal);
	if (is_new_child(timeline, other, thread))
		waker.kind = WAKER_CHILD;

	end_wait(timeline, thread, event, signal.time);
	timeline_since(timeline, thread, start);
	for (wait = timeline_interval(timeline, back_to(timeline, thread->now.prev, signal.time));
	     wait && wait->start >= start && spend(&timeline->budget, 1);
	     wait = timeline_interval(timeline, wait->prev)) {
		if (!settle_as_wait(wait))
			continue;
		waker.interval = back_to(timeline, waker.interval, wait->end);
		wait->waker = waker;
		/* An eventfd shares its wait function with a timerfd. */
		if (known_sites[wait->wait.known_site].cause == CAUSE_SLEEP)
			wait->wait.known_site = 0;
	}
}

void link_timeout(struct timeline *timeline, const struct ktr_event *event, uint64_t start)
{
	for (struct interval *wait =
		     timeline_interval(timeline, timeline_split(timeline, event)->now.prev);
	     wait && wait->start >= start && spend(&timeline->budget, 1);
	     wait = timeline_interval(timeline, wait->prev))
		if (wait->call.kind == KATRA_KIND_SYNC_WAIT && settle_as_wait(wait))
			wait->wait.timed_out = true;
}

void link_creator(struct timeline *timeline, struct thread *thread, struct signal signal)
{
	struct thread *creator = map_get(&timeline->threads, signal.tid);
	struct interval unborn = thread->now;

	/* With a task_fork event, it has a past already. */
	if (!creator || creator == thread || unborn.prev || signal.time <= timeline->states_since)
		return;
	timeline_open(&unborn, unborn.thread.watched ? THREAD_BLOCKED : THREAD_UNKNOWN);
	unborn.start = timeline->states_since;
	unborn.end = signal.time;
	unborn.wait.unborn = true;
	unborn.waker = waker_of(timeline, creator, signal);
	thread->now.prev = timeline_add(timeline, &unborn);
	thread->now.start = signal.time;
}
