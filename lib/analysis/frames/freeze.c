// SPDX-License-Identifier: MIT
#include "analysis/frames/freeze.h"

#include "analysis/frames/track.h"
#include "analysis/timeline/unfinished.h"

static void extend(struct frames *frames, struct track *track, uint64_t time, enum silence_end end)
{
	struct silence *silence = &track->silence;

	if (silence->end > SILENCE_ALIVE)
		return;
	/* A kill wakes every thread, so the recorder's last look before it says more. */
	if (end != SILENCE_KILLED || !silence->route.end)
		silence->route = (struct route){ track->start, MAX(time, track->start),
						 timeline_peek(frames->timeline, track->tid, time),
						 track->tid };
	silence->end = end;
}

static void conclude(struct frames *frames, struct presenter *presenter)
{
	static const enum freeze_end ends[] = {
		[SILENCE_CLOSED] = FREEZE_CLOSED, [SILENCE_KILLED] = FREEZE_KILLED
	};
	struct track *track = presenter->user;
	const struct route *route = &track->silence.route;
	bool closing = track->silence.end == SILENCE_CLOSED;

	presenter->open = false;
	if (!pace_is_freeze(&track->pace, route->end - route->start, closing))
		return;
	timeline_forget_last_waker(frames->timeline, route->head, (route->end - route->start) / 2);
	track_settle(frames, track, true);
	frames_add(frames, track, route, presenter->number + 1);
	track_settle_freeze(frames, track, ends[track->silence.end]);
}

/* The stacks of the other threads are still to come, so this concludes nothing. */
static void on_task_exit(struct frames *frames, struct presenter *presenter,
			 const struct ktr_event *event)
{
	const struct katra_task_payload *task = KTR_PAYLOAD(event, TASK, task);
	struct track *track = presenter->user;
	bool killed = task && (task->flags & (KATRA_TASK_KILLED | KATRA_TASK_CRASHED));

	/* Only the module knows how a task ended. */
	if (event->origin != KTR_FROM_KERNEL || frames->timeline->source != SOURCE_MODULE ||
	    (event->tid != track->tid && event->tid != presenter->pid))
		return;
	extend(frames, track, event->time, killed ? SILENCE_KILLED : SILENCE_CLOSED);
}

static void on_overdue(struct frames *frames, struct presenter *presenter,
		       const struct ktr_event *event)
{
	const struct katra_raw_overdue *overdue = KTR_VIEW(event, RAW, raw.overdue);
	struct track *track = presenter->user;
	enum silence_end end;

	if (!overdue || event->origin != KTR_FROM_RECORDER)
		return;
	if (overdue->state == KATRA_OVERDUE_ALIVE) {
		extend(frames, track, event->time, SILENCE_ALIVE);
		return;
	}
	end = overdue->state == KATRA_OVERDUE_KILLED ? SILENCE_KILLED : SILENCE_CLOSED;
	/* The news of the end may come well after the recorder's last sight of the process. */
	if (track->silence.end == SILENCE_ALIVE)
		track->silence.end = end;
	extend(frames, track, event->time, end);
	conclude(frames, presenter);
}

void freeze_event(struct frames *frames, const struct ktr_event *event)
{
	struct presenter *presenter = frame_splitter_last(frames->splitter);
	struct track *track = presenter ? presenter->user : NULL;

	if (!track || ktr_process(event) != presenter->pid)
		return;
	if (event->kind == KATRA_KIND_FRAME_OVERDUE)
		on_overdue(frames, presenter, event);
	else if (event->kind == KATRA_KIND_TASK_EXIT)
		on_task_exit(frames, presenter, event);
	else if (event->kind == KATRA_KIND_VK_SWAPCHAIN_CREATE)
		track->silence.end = SILENCE_OPEN;
	else if (event->resource.domain == KATRA_DOMAIN_SWAPCHAIN &&
		 event->resource.id == presenter->id)
		extend(frames, track, event->time, SILENCE_CLOSED);
}

void freeze_finish(struct frames *frames, uint64_t end_ns)
{
	struct presenter *presenter = frame_splitter_last(frames->splitter);
	struct track *track = presenter ? presenter->user : NULL;
	const struct thread *thread;

	if (!track)
		return;
	/* The module would have told of an exit. Else only the thread's own events show it alive.
	 */
	thread = timeline_thread(frames->timeline, track->tid);
	if (thread->now.thread.watched && frames->timeline->source == SOURCE_MODULE)
		extend(frames, track, end_ns, SILENCE_ALIVE);
	else if (track->silence.end == SILENCE_OPEN)
		extend(frames, track, thread->now.start, SILENCE_CLOSED);
	conclude(frames, presenter);
}
