// SPDX-License-Identifier: MIT
/* Without the scheduler's wakeups, links a wait to the thread that ended it by the libc calls. */
#include "analysis/timeline.h"

#define BARRIERS_MAX 4096

/* Each is the stint that ended as a thread came to the barrier. */
struct barrier {
	uint64_t arrival; /* the latest */
	uint64_t release; /* the last of the round that was let go most recently */
};

/* Ends the wait of @thread with the stint @sequence of the thread that let it go. */
static void release(struct timeline *timeline, struct thread *thread, uint64_t sequence)
{
	const struct stint *waker = timeline_stint(timeline, sequence);
	struct stint *now = &thread->now;

	if (!waker || waker->end < now->start)
		return;
	now->waker = sequence;
	now->waker_tid = waker->tid;
	timeline_close(timeline, thread, waker->end, THREAD_UNKNOWN);
	timeline_open(thread, THREAD_UNKNOWN);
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
	const struct thread *waker = wakeup ? map_get(&timeline->threads, wakeup->extra) : NULL;
	struct thread *thread = timeline_thread(timeline, event->tid);

	if (waker && waker != thread && thread->now.call.kind == KATRA_KIND_SYNC_WAIT)
		release(timeline, thread, waker->signal);
}

static struct barrier *find_barrier(struct timeline *timeline, uint32_t pid, uint64_t address)
{
	uint64_t key = process_key(pid, address);

	if (timeline->barriers.count == BARRIERS_MAX && !map_get(&timeline->barriers, key))
		map_clear(&timeline->barriers, free);
	return map_get_or_add(&timeline->barriers, key, sizeof(struct barrier));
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
	const struct stint *settled = timeline_stint(timeline, barrier->release);

	/* After a loss, the last arrival may be missing. */
	if (!wait || wait->id != event->span || wait->start < timeline->spans_since)
		return;
	if (!settled || settled->end < wait->start)
		barrier->release = barrier->arrival;
	release(timeline, thread, barrier->release);
}

static void note_wait(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_sync_payload *sync = KTR_PAYLOAD(event, SYNC, sync);
	struct barrier *barrier;

	if (!sync || sync->kind != KATRA_SYNC_BARRIER)
		return;
	barrier = find_barrier(timeline, event->pid, sync->value);
	if (event->phase == KATRA_PHASE_BEGIN)
		barrier->arrival = timeline_split(timeline, event)->now.prev;
	else if (event->phase == KATRA_PHASE_END)
		leave_barrier(timeline, barrier, event);
}

void timeline_lock_event(struct timeline *timeline, const struct ktr_event *event)
{
	if (event->kind == KATRA_KIND_SYNC_WAIT)
		note_wait(timeline, event);
	else if (event->kind == KATRA_KIND_SYNC_SIGNAL)
		note_signal(timeline, event);
	else if (event->kind == KATRA_KIND_THREAD_WAKEUP)
		note_wakeup(timeline, event);
}
