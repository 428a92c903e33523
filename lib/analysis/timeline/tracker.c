// SPDX-License-Identifier: MIT
#include "analysis/timeline/tracker.h"

#include "analysis/timeline/floods.h"
#include "analysis/timeline/signals.h"
#include "analysis/timeline/slow.h"
#include "analysis/wine/reads.h"

void tracker_init(struct tracker *tracker, struct dictionary *dictionary)
{
	timeline_init(&tracker->timeline, dictionary);
	tracker->sched.timeline = &tracker->timeline;
	tracker->locks.timeline = &tracker->timeline;
	tracker->wineserver.timeline = &tracker->timeline;
}

void tracker_free(struct tracker *tracker)
{
	wineserver_free(&tracker->wineserver);
	locks_free(&tracker->locks);
	cpus_free(&tracker->sched.cpus);
	timeline_free(&tracker->timeline);
}

void tracker_wakeup(struct tracker *tracker, const struct ktr_event *event)
{
	const struct katra_wakeup_payload *wakeup = KTR_PAYLOAD(event, WAKEUP, wakeup);
	struct thread *thread;
	bool ends_wait;

	if (!wakeup)
		return;
	thread = timeline_thread(&tracker->timeline, wakeup->woken_tid);
	ends_wait = sched_note_waker(&tracker->sched, thread, event);
	if (unlikely(wineserver_is_concerned(&thread->now)))
		wineserver_wakeup(&tracker->wineserver, &thread->now, ends_wait, event);
	if (ends_wait)
		sched_end_wait(&tracker->sched, thread, event);
}

/* The kinds that matter beyond the spans that they may be. */
static void on_kind(struct tracker *tracker, const struct ktr_event *event)
{
	switch (event->kind) {
	case KATRA_KIND_SCHEDULER_WAKEUP:
		if (event->origin == KTR_FROM_KERNEL)
			tracker_wakeup(tracker, event);
		break;
	case KATRA_KIND_SERVER_CALL:
	case KATRA_KIND_SYNC_WAIT:
		wineserver_span(&tracker->wineserver, event);
		break;
	case KATRA_KIND_PAUSE:
	case KATRA_KIND_RESUME:
	case KATRA_KIND_CLOCK_EPOCH:
	case KATRA_KIND_LOST:
	case KATRA_KIND_STACKS_LOST:
		timeline_gap(&tracker->timeline, event);
		break;
	case KATRA_KIND_STACK_SAMPLE:
		samples_add(&tracker->timeline.samples, event);
		break;
	case KATRA_KIND_WAIT_STACK:
		if (samples_add(&tracker->timeline.samples, event) && !tracker->timeline.wakers)
			samples_note_wait(&tracker->timeline.samples,
					  &timeline_thread(&tracker->timeline, event->tid)->now);
		break;
	case KATRA_KIND_SLOW_CALL:
		slow_call(&tracker->timeline, event);
		notes_add(&tracker->timeline.notes, event);
		break;
	case KATRA_KIND_LIBRARY_LOAD:
	case KATRA_KIND_DIRTY_WRITER:
	case KATRA_KIND_CPU_THROTTLED:
	case KATRA_KIND_PRESSURE:
	case KATRA_KIND_CPU_USER:
	case KATRA_KIND_DISK_USER:
		notes_add(&tracker->timeline.notes, event);
		break;
	case KATRA_KIND_FILE_READ:
		note_touched_read(&tracker->timeline, event);
		floods_begin(&tracker->timeline, event);
		break;
	case KATRA_KIND_FILE_WRITE:
		floods_begin(&tracker->timeline, event);
		break;
	case KATRA_KIND_READ_SUM:
	case KATRA_KIND_WRITE_SUM:
		floods_sum(&tracker->timeline, event);
		break;
	case KATRA_KIND_SIGNAL_SEND:
		signals_sent(&tracker->timeline, event);
		break;
	case KATRA_KIND_TASK_NAME:
	case KATRA_KIND_TASK_EXEC:
		timeline_rename(&tracker->timeline, event->tid);
		break;
	case KATRA_KIND_PIPELINE_CREATE:
	case KATRA_KIND_VK_NAME:
		pipelines_event(&tracker->timeline.pipelines, event);
		break;
	default:
		if (event->origin == KTR_FROM_KERNEL)
			sched_event(&tracker->sched, event);
	}
}

void tracker_begin(struct tracker *tracker, const struct ktr_event *event)
{
	spans_begin(&tracker->timeline, event);
	wineserver_span(&tracker->wineserver, event);
}

bool tracker_feed(struct tracker *tracker, const struct ktr_event *event, struct ended_span *ended)
{
	bool ends = false;

	if (!tracker->timeline.wakers)
		locks_event(&tracker->locks, event);
	if (event->phase == KATRA_PHASE_BEGIN)
		spans_begin(&tracker->timeline, event);
	else if (event->phase == KATRA_PHASE_END)
		ends = spans_end(&tracker->timeline, event, ended);
	if (ends && (event->kind == KATRA_KIND_SLEEP || event->kind == KATRA_KIND_SYNC_WAIT))
		signals_wait_ended(&tracker->timeline, event, ended);
	on_kind(tracker, event);
	return ends;
}

uint64_t tracker_present(struct tracker *tracker, const struct ktr_event *event)
{
	wineserver_present(&tracker->wineserver, event->tid);
	return spans_present(&tracker->timeline, event);
}
