// SPDX-License-Identifier: MIT
#include "analysis/timeline/locks.h"

#define BARRIERS_MAX 4096

/* Each is the interval that ended as a thread came to the barrier. */
struct barrier {
	uint64_t arrival; /* the latest */
	uint64_t release; /* the last of the round that was let go most recently */
};

/* Ends the wait of @thread with the interval @sequence of the thread that let it go. */
static void release(struct timeline *timeline, struct thread *thread, uint64_t sequence)
{
	const struct interval *waker = timeline_interval(timeline, sequence);
	struct interval *now = &thread->now;

	if (!waker || waker->end < now->start)
		return;
	now->waker.interval = sequence;
	now->waker.tid = waker->tid;
	now->waker.traits = waker->thread;
	timeline_close(timeline, thread, waker->end, THREAD_UNKNOWN);
	timeline_open(now, THREAD_UNKNOWN);
	/* The rest of the call is no wait, except that a condition variable retakes its mutex. */
	if (now->call.variant != KATRA_SYNC_CONDVAR)
		now->call = (struct scope){ 0 };
}

static void note_signal(struct timeline *timeline, const struct ktr_event *event)
{
	struct thread *thread = timeline_split(timeline, event);

	thread->signal = thread->now.prev;
}

static void note_wakeup(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_thread_payload *wakeup = KTR_PAYLOAD(event, THREAD, thread);
	struct thread *waker = wakeup ? map_get(&timeline->threads, wakeup->extra) : NULL;
	struct thread *thread = timeline_thread(timeline, event->tid);

	if (!waker || waker == thread || thread->now.call.kind != KATRA_KIND_SYNC_WAIT ||
	    waits_for_signal(&thread->now.call))
		return;
	timeline_note_feeder(thread, waker);
	release(timeline, thread, waker->signal);
}

static struct barrier *find_barrier(struct locks *locks, uint32_t pid, uint64_t address)
{
	uint64_t key = process_key(pid, address);

	if (locks->barriers.count == BARRIERS_MAX && !map_get(&locks->barriers, key))
		map_clear(&locks->barriers, free);
	return map_get_or_add(&locks->barriers, key, sizeof(struct barrier));
}

/*
 * Nobody signals a barrier: the last to come lets the others go. A quick thread can be back for
 * the next round before a slow one has left, so the first to leave settles who that was.
 */
static void leave_barrier(struct timeline *timeline, struct barrier *barrier,
			  const struct ktr_event *event)
{
	struct thread *thread = timeline_thread(timeline, event->tid);
	const struct open_span *wait = thread->depth ? &thread->spans[thread->depth - 1] : NULL;
	const struct interval *settled = timeline_interval(timeline, barrier->release);

	/* After a loss, the last arrival may be missing. */
	if (!wait || wait->id != event->span || wait->start < timeline->spans_since)
		return;
	if (!settled || settled->end < wait->start)
		barrier->release = barrier->arrival;
	release(timeline, thread, barrier->release);
}

static void note_wait(struct locks *locks, const struct ktr_event *event)
{
	struct timeline *timeline = locks->timeline;
	const struct katra_sync_payload *sync = KTR_PAYLOAD(event, SYNC, sync);
	struct barrier *barrier;

	if (!sync || sync->kind != KATRA_SYNC_BARRIER)
		return;
	barrier = find_barrier(locks, event->pid, sync->value);
	if (event->phase == KATRA_PHASE_BEGIN)
		barrier->arrival = timeline_split(timeline, event)->now.prev;
	else if (event->phase == KATRA_PHASE_END)
		leave_barrier(timeline, barrier, event);
}

void locks_event(struct locks *locks, const struct ktr_event *event)
{
	if (event->kind == KATRA_KIND_SYNC_WAIT)
		note_wait(locks, event);
	else if (event->kind == KATRA_KIND_SYNC_SIGNAL)
		note_signal(locks->timeline, event);
	else if (event->kind == KATRA_KIND_THREAD_WAKEUP)
		note_wakeup(locks->timeline, event);
}

void locks_free(struct locks *locks)
{
	map_clear(&locks->barriers, free);
}
