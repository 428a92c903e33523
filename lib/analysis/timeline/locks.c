// SPDX-License-Identifier: MIT
#include "analysis/timeline/locks.h"

#include "analysis/timeline/links.h"
#include "analysis/wine/server.h"

#define OBJECTS_MAX 4096

/* Coming to a barrier counts as a signal. */
struct object {
	struct signal first; /* since a wait on it last began or ended */
	struct signal last;
	struct signal
		release; /* of a barrier: the last of the round that was let go most recently */
};

static struct object *find_object(struct locks *locks, uint32_t pid, uint64_t address)
{
	uint64_t key = process_key(pid, address);

	if (locks->objects.count == OBJECTS_MAX && !map_get(&locks->objects, key))
		map_clear(&locks->objects, free);
	return map_get_or_add(&locks->objects, key, sizeof(struct object));
}

/* The wait that @event is about, or NULL. */
static const struct open_span *open_wait(struct timeline *timeline, const struct ktr_event *event)
{
	const struct thread *thread = timeline_thread(timeline, event->tid);
	const struct open_span *wait = thread->depth ? &thread->spans[thread->depth - 1] : NULL;

	return wait && wait->scope.kind == KATRA_KIND_SYNC_WAIT ? wait : NULL;
}

static void note_signal(struct locks *locks, const struct ktr_event *event, uint64_t address)
{
	struct object *object = find_object(locks, event->pid, address);

	timeline_split(locks->timeline, event)->signal = event->time;
	object->last = (struct signal){ event->time, event->tid };
	if (!object->first.tid)
		object->first = object->last;
}

/*
 * A thread that is woken but gets no CPU is still signalled. Exact switches show that it has not
 * run since the first signal, and so cannot have gone back to waiting.
 */
static bool first_signal_woke(const struct timeline *timeline, const struct thread *thread,
			      const struct open_span *wait, const struct object *object)
{
	const struct interval *last = timeline_interval(timeline, thread->now.prev);
	unsigned int kind = wait->scope.variant;

	return (kind == KATRA_SYNC_CONDVAR || kind == KATRA_SYNC_SEMAPHORE ||
		kind == KATRA_SYNC_FUTEX || kind == KATRA_SYNC_ALERT) &&
	       object->first.tid && last && last->state == THREAD_BLOCKED && !last->thread.polled &&
	       last->start <= object->first.time;
}

static void note_wakeup(struct locks *locks, const struct ktr_event *event)
{
	const struct katra_thread_payload *wakeup = KTR_PAYLOAD(event, THREAD, thread);
	struct timeline *timeline = locks->timeline;
	const struct thread *waker = wakeup ? map_get(&timeline->threads, wakeup->extra) : NULL;
	const struct thread *thread = timeline_thread(timeline, event->tid);
	const struct open_span *wait = open_wait(timeline, event);
	const struct object *object;
	struct signal signal;

	if (!waker || !wait || thread->now.call.kind != KATRA_KIND_SYNC_WAIT ||
	    waits_for_signal(&wait->scope))
		return;
	/* A wait on Windows objects does not name them. */
	object = map_get(&locks->objects, process_key(event->pid, wait->scope.key));
	if (!object || object->last.tid != waker->now.tid)
		signal = (struct signal){ waker->signal, waker->now.tid };
	else if (first_signal_woke(timeline, thread, wait, object))
		signal = object->first;
	else
		signal = object->last;
	link_wait(timeline, event, wait->start, signal);
}

static void note_waker(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_raw_waker *waker = KTR_VIEW(event, RAW, raw.waker);
	const struct open_span *wait = open_wait(timeline, event);
	struct signal signal;

	if (!waker)
		return;
	signal = (struct signal){ excess(event->time, waker->signal_age_ns), waker->tid,
				  waker->way == KATRA_WAKER_GUESSED };
	if (waker->way == KATRA_WAKER_RELAYED)
		signal.time = wineserver_passed_on(timeline, signal, event->time);
	else if (waker->way == KATRA_WAKER_GUESSED)
		signal.time = event->time;

	if (waker->way == KATRA_WAKER_CREATOR)
		link_creator(timeline, timeline_thread(timeline, event->tid), signal);
	else if (wait && wait->scope.variant == KATRA_SYNC_EVENT)
		link_wait(timeline, event, wait->start, signal);
	else
		link_wait(timeline, event, excess(event->time, waker->wait_age_ns), signal);
}

/*
 * Nobody signals a barrier: the last to come lets the others go. A quick thread can be back for
 * the next round before a slow one has left, so the first to leave settles who that was.
 */
static void leave_barrier(struct timeline *timeline, struct object *barrier,
			  const struct ktr_event *event, const struct open_span *wait)
{
	/* After a loss, the last arrival may be missing. */
	if (wait->start < timeline->spans_since)
		return;
	if (barrier->release.time < wait->start)
		barrier->release = barrier->last;
	link_wait(timeline, event, wait->start, barrier->release);
}

static void note_wait(struct locks *locks, const struct ktr_event *event,
		      const struct katra_sync_payload *sync)
{
	struct timeline *timeline = locks->timeline;
	struct object *object = map_get(&locks->objects, process_key(event->pid, sync->value));
	const struct open_span *wait = open_wait(timeline, event);

	if (object)
		object->first.tid = 0;
	if (event->phase == KATRA_PHASE_BEGIN && sync->kind == KATRA_SYNC_BARRIER)
		note_signal(locks, event, sync->value);
	if (event->phase != KATRA_PHASE_END || !wait || wait->id != event->span)
		return;
	if (event->call == KATRA_SYNC_TIMED_OUT)
		link_timeout(timeline, event, wait->start);
	else if (object && sync->kind == KATRA_SYNC_BARRIER)
		leave_barrier(timeline, object, event, wait);
}

void locks_event(struct locks *locks, const struct ktr_event *event)
{
	const struct katra_sync_payload *sync = KTR_PAYLOAD(event, SYNC, sync);

	if (event->kind == KATRA_KIND_SYNC_WAIT && sync)
		note_wait(locks, event, sync);
	else if (event->kind == KATRA_KIND_SYNC_SIGNAL)
		note_signal(locks, event, sync ? sync->value : 0);
	else if (event->kind == KATRA_KIND_THREAD_WAKEUP)
		note_wakeup(locks, event);
	else if (event->kind == KATRA_KIND_WAKER)
		note_waker(locks->timeline, event);
}

void locks_free(struct locks *locks)
{
	map_clear(&locks->objects, free);
}
