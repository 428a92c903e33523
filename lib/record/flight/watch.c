// SPDX-License-Identifier: MIT
#include "record/flight/watch.h"

#include "analysis/frames/pace.h"
#include "record/observe/observer.h"
#include "trace/reader.h"

/* While frames come. A look at the CPU quota counts only if it is soon after a long one. */
#define FRAMES_SEEN_NS (170 * NS_PER_MS)

#define SILENT_WINDOW_NS (2 * NS_PER_S)
#define SHOWN_GAP_NS (4 * NS_PER_MS)

/* A swapchain's frames, while hitches are looked for. */
struct beat {
	struct pace pace;
	VECTOR(uint64_t) starts; /* of the frames that have no ruling yet */
	uint64_t shown_ns; /* of its last frame that reached the display */
	bool may_start_up; /* the trace has its first present, and its process was not yet in play
			    */
};

static void sight(struct watch *watch, struct long_frame frame)
{
	if (!watch->worst.duration_ns || frame.start_ns < watch->first_start_ns)
		watch->first_start_ns = frame.start_ns;
	if (frame.duration_ns > watch->worst.duration_ns)
		watch->worst = frame;
}

static const uint64_t *starts_of(const struct beat *beat, const struct ruling *ruling)
{
	return beat->starts.items + beat->starts.count - (beat->pace.added - ruling->first);
}

static void note_unrest(struct watch *watch, const struct beat *beat, const struct ruling *ruling)
{
	const uint64_t *starts = starts_of(beat, ruling);

	for (uint64_t i = 0; i < ruling->count; i++) {
		uint64_t duration_ns = pace_duration(&beat->pace, ruling->first + i);

		if (ruling->kind != RULING_FRAMES || ruling->starting ||
		    duration_ns >= MIN(ruling->limit_ns, CALM_FRAME_MOST_NS))
			calm_disturb(&watch->calm, starts[i], starts[i] + duration_ns);
	}
}

static void sight_ruling(struct watch *watch, const struct beat *beat, const struct ruling *ruling)
{
	const uint64_t *starts = starts_of(beat, ruling);
	bool starting = ruling->starting && beat->may_start_up;

	if (ruling->kind == RULING_STEP && ruling->normal_ns > ruling->before_ns)
		sight(watch,
		      (struct long_frame){ starts[0], pace_duration(&beat->pace, ruling->first) });
	for (uint64_t i = 0; ruling->kind != RULING_STEP && i < ruling->count; i++) {
		uint64_t duration_ns = pace_duration(&beat->pace, ruling->first + i);

		if (duration_ns >= ruling->limit_ns && !starting)
			sight(watch, (struct long_frame){ starts[i], duration_ns });
	}
}

static void settle(struct watch *watch, struct beat *beat, bool ending)
{
	struct ruling ruling;
	size_t open;

	while (pace_next(&beat->pace, ending, &ruling)) {
		if (watch->hitch_ns == HITCH_AUTO)
			sight_ruling(watch, beat, &ruling);
		if (watch->finds_calm)
			note_unrest(watch, beat, &ruling);
	}
	open = beat->pace.added - beat->pace.judged;
	if (open < beat->starts.count)
		memmove(beat->starts.items, beat->starts.items + beat->starts.count - open,
			open * sizeof(uint64_t));
	beat->starts.count = open;
}

/* As in a report, a swapchain that replaces another does not start the game up again. */
static struct beat *new_beat(const struct watch *watch, const struct presenter *presenter)
{
	struct beat *beat = xcalloc(1, sizeof(*beat));

	beat->may_start_up = presenter->number <= 1;
	for (size_t i = 0; i < watch->splitter.count; i++) {
		const struct presenter *other = &watch->splitter.presenters[i];
		const struct beat *older = other->user;

		if (other->pid == presenter->pid && older && !pace_is_starting(&older->pace))
			beat->may_start_up = false;
	}
	return beat;
}

/* A window that has fallen silent gets no rulings, and holds none back. */
static uint64_t judged_until(const struct watch *watch, uint64_t now_ns)
{
	uint64_t time = now_ns;

	for (size_t i = 0; i < watch->splitter.count; i++) {
		const struct presenter *presenter = &watch->splitter.presenters[i];
		const struct beat *beat = presenter->user;

		if (beat && presenter->presented_ns + SILENT_WINDOW_NS > now_ns)
			time = MIN(time, beat->starts.count ? beat->starts.items[0] :
							      presenter->presented_ns);
	}
	return time;
}

/* A report can find a frame late by the display's times alone, but only after a gap like this. */
static void see_shown(struct watch *watch, const struct ktr_event *event)
{
	const struct katra_shown_payload *shown = KTR_PAYLOAD(event, SHOWN, shown);

	for (size_t i = 0; shown && shown->shown_ns && i < watch->splitter.count; i++) {
		struct beat *beat = watch->splitter.presenters[i].user;

		if (!beat || watch->splitter.presenters[i].id != event->resource.id)
			continue;
		if (excess(shown->shown_ns, beat->shown_ns) > beat->pace.level.ns + SHOWN_GAP_NS)
			calm_disturb(&watch->calm, event->time, event->time);
		beat->shown_ns = shown->shown_ns;
	}
}

static void see_frame(struct watch *watch, const struct ktr_event *present,
		      const struct frame_end *end)
{
	struct beat *beat = end->presenter->user ?: new_beat(watch, end->presenter);
	uint64_t duration_ns = present->time - end->start_ns;

	end->presenter->user = beat;
	if (watch->hitch_ns && duration_ns >= watch->hitch_ns)
		sight(watch, (struct long_frame){ end->start_ns, duration_ns });
	*vector_add(&beat->starts) = end->start_ns;
	pace_add(&beat->pace, duration_ns, frame_may_refresh(present));
	settle(watch, beat, false);
	calm_set_judged(&watch->calm, judged_until(watch, present->time));
}

static void drop_beat(void *watch, const struct presenter *presenter, bool superseded)
{
	struct beat *beat = presenter->user;

	if (!beat)
		return;
	if (!superseded)
		settle(watch, beat, true);
	pace_free(&beat->pace);
	free(beat->starts.items);
	free(beat);
}

static void see_frames(struct watch *watch, struct ktr_event event)
{
	const struct ktr_thread *thread = ktr_writer_thread(watch->drain->writer, event.tid);
	bool foreign = thread && (thread->flags & KATRA_TASK_FOREIGN_NS);
	struct frame_end end;

	event.pid = thread && thread->pid ? thread->pid : event.tid;
	if (!frame_splitter_feed(&watch->splitter, &event, &end))
		return;
	if (end.whole && (watch->hitch_ns || watch->finds_calm))
		see_frame(watch, &event, &end);
	if (!foreign)
		watch->presenter = event.pid;
	if (!foreign && watch->drain->session->observer)
		observer_set_presenter(watch->drain->session->observer, event.pid);
	overdue_present(&watch->overdue, foreign ? 0 : event.pid, event.time);
	quota_present(&watch->quota, event.time);
	gpu_sampler_present(&watch->gpu, event.time);
}

static void see(void *context, const struct ktr_event *event)
{
	const struct katra_task_payload *task = KTR_PAYLOAD(event, TASK, task);
	struct watch *watch = context;

	if (frame_kind_matters(event->kind))
		see_frames(watch, *event);
	else if (event->kind == KATRA_KIND_FRAME_SHOWN)
		see_shown(watch, event);
	else if (event->kind == KATRA_KIND_TASK_EXIT && task && task->flags & KATRA_TASK_CRASHED)
		watch->crashed = task->pid;
}

void watch_start(struct watch *watch, struct drain *drain, uint64_t hitch_ns)
{
	*watch = (struct watch){ .hitch_ns = hitch_ns, .drain = drain };
	watch->splitter.on_drop = drop_beat;
	watch->splitter.context = watch;
	drain->listener = see;
	drain->listener_context = watch;
	for (unsigned int kind = 0; kind < ARRAY_SIZE(drain->observed); kind++)
		drain->observed[kind] |= frame_kind_matters(kind) || kind == KATRA_KIND_TASK_EXIT ||
					 kind == KATRA_KIND_FRAME_SHOWN;
}

/* A process that still lives may be shutting down in order. */
static void look_for_freeze(struct watch *watch, const struct beat *beat)
{
	const struct overdue *overdue = &watch->overdue;
	uint64_t silence_ns = overdue_silence(overdue);

	if (watch->frozen_ns == overdue->presented_ns ||
	    !pace_is_freeze(&beat->pace, silence_ns, !overdue->killed) ||
	    (watch->hitch_ns != HITCH_AUTO && silence_ns < watch->hitch_ns))
		return;
	watch->frozen_ns = overdue->presented_ns;
	sight(watch, (struct long_frame){ overdue->presented_ns, silence_ns, true });
}

void watch_step(struct watch *watch, bool last)
{
	const struct presenter *presenter = frame_splitter_last(&watch->splitter);

	if (!presenter)
		return;
	quota_step(&watch->quota, watch->drain, watch->overdue.pid, last);
	gpu_sampler_step(&watch->gpu, watch->drain, watch->overdue.pid);
	overdue_step(&watch->overdue, watch->drain, last);
	presenter = frame_splitter_last(&watch->splitter);
	if (presenter && presenter->user && watch->hitch_ns)
		look_for_freeze(watch, presenter->user);
}

uint64_t watch_next_ns(const struct watch *watch)
{
	const struct drain *drain = watch->drain;
	uint64_t time = overdue_next_ns(&watch->overdue), wait_ns = excess(time, drain_time(drain));

	if (time == UINT64_MAX)
		return time;
	if (!watch->overdue.noted_ns)
		wait_ns = MIN(wait_ns, FRAMES_SEEN_NS);
	/* The drain's time is behind the clock's. */
	return drain->timebase.last.monotonic_ns + wait_ns;
}

uint64_t watch_open_since(const struct watch *watch)
{
	const struct presenter *presenter = frame_splitter_last(&watch->splitter);
	const struct beat *beat = presenter ? presenter->user : NULL;

	if (!presenter || !watch->overdue.pid || watch->overdue.gone)
		return UINT64_MAX;
	if (watch->hitch_ns == HITCH_AUTO && beat && beat->starts.count)
		return beat->starts.items[0];
	return presenter->presented_ns;
}

void watch_finish(struct watch *watch)
{
	gpu_sampler_finish(&watch->gpu);
	frame_splitter_finish(&watch->splitter);
}
