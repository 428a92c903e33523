// SPDX-License-Identifier: MIT
/* The pass over a trace: hands each event to the parts that want it. */
#include "analysis/analyser.h"
#include "analysis/patterns.h"

/*
 * Honest traces need a few steps of walking for each event. A cap on the total keeps the time
 * linear when, say, thirty swapchains all have frames that span the same million events.
 */
#define CREDIT_AT_START (1U << 22)
#define CREDIT_PER_EVENT 32

static void rename_thread(struct timeline *timeline, uint32_t tid)
{
	struct thread *thread = map_get(&timeline->threads, tid);

	if (thread)
		timeline_rename(timeline, thread);
}

/* The kinds that matter beyond the spans that they may be. */
static void dispatch_kind(struct analyser *analyser, const struct ktr_event *event)
{
	struct timeline *timeline = &analyser->timeline;

	switch (event->kind) {
	case KATRA_KIND_VK_GPU_WORK:
		frames_gpu_work(analyser, event);
		break;
	case KATRA_KIND_PAUSE:
	case KATRA_KIND_RESUME:
	case KATRA_KIND_CLOCK_EPOCH:
	case KATRA_KIND_LOST:
		timeline_gap(timeline, event);
		break;
	case KATRA_KIND_TASK_NAME:
	case KATRA_KIND_TASK_EXEC:
		rename_thread(timeline, event->tid);
		break;
	case KATRA_KIND_PIPELINE_CREATE:
	case KATRA_KIND_VK_NAME:
		timeline_note_pipeline(timeline, event);
		break;
	case KATRA_KIND_CACHE_HIT:
	case KATRA_KIND_CACHE_MISS:
	case KATRA_KIND_KATRA_EPOCH:
	case KATRA_KIND_KATRA_DECOMPRESS:
	case KATRA_KIND_KATRA_SUBSYSTEM_STATE:
		engine_event(analyser, event);
		break;
	default:
		if (event->origin == KTR_FROM_KERNEL)
			timeline_kernel_event(timeline, event);
	}
}

static void dispatch(struct analyser *analyser, const struct ktr_event *event)
{
	if (!analyser->timeline.scheduler)
		timeline_lock_event(&analyser->timeline, event);
	if (event->phase == KATRA_PHASE_BEGIN)
		timeline_begin(&analyser->timeline, event);
	else if (event->phase == KATRA_PHASE_END)
		timeline_end(&analyser->timeline, event);
	if (frame_kind_matters(event->kind))
		frames_event(analyser, event);
	dispatch_kind(analyser, event);
	if (event->request || (analyser->requests.nodes.count && event->phase == KATRA_PHASE_END))
		requests_event(analyser, event);
}

static void read_events(struct analyser *analyser, struct ktr_reader *reader)
{
	struct timeline *timeline = &analyser->timeline;
	const struct ktr_event *event;
	uint64_t check_at = 0;

	timeline->states_since = UINT64_MAX;
	for (size_t i = 0; (event = ktr_open_span(reader, i)); i++) {
		timeline_trim(timeline);
		timeline_begin(timeline, event);
	}
	event = ktr_next(reader);
	timeline->states_since = event ? event->time : 0;

	for (; event; event = ktr_next(reader)) {
		analyser->credit += CREDIT_PER_EVENT;
		timeline->credit += CREDIT_PER_EVENT;
		dispatch(analyser, event);
		if (unlikely(timeline->threads.count >= THREADS_MAX))
			timeline_trim(timeline);
		if (unlikely(timeline->next >= check_at)) {
			frames_make_room(analyser);
			check_at = timeline->next + timeline->size / 4;
		}
	}
}

struct analysis *analyse(struct ktr_reader *reader, const struct analysis_options *options)
{
	struct analysis *analysis = xcalloc(1, sizeof(*analysis));
	struct analyser analyser = { .analysis = analysis, .credit = CREDIT_AT_START };

	if (options)
		analyser.options = *options;
	if (analyser.options.hitch_ratio <= 0)
		analyser.options.hitch_ratio = 2;
	if (!analyser.options.hitch_margin_ns)
		analyser.options.hitch_margin_ns = 4 * NS_PER_MS;
	timeline_init(&analyser.timeline, reader);
	analyser.timeline.credit = CREDIT_AT_START;
	frames_start(&analyser);

	read_events(&analyser, reader);

	analysis->summary = *ktr_summary(reader);
	analysis->scheduler = analyser.timeline.scheduler;
	frames_finish(&analyser);
	hitches_finish(&analyser);
	find_rhythms(analysis);
	calls_finish(&analyser.timeline, analysis);
	engine_finish(&analyser);
	timeline_free(&analyser.timeline);
	return analysis;
}

static void engine_free(struct engine *engine)
{
	for (size_t i = 0; i < engine->requests.count; i++)
		request_free(&engine->requests.items[i]);
	for (size_t i = 0; i < engine->epochs.count; i++)
		free(engine->epochs.items[i].name);
	free(engine->requests.items);
	free(engine->epochs.items);
}

void analysis_free(struct analysis *analysis)
{
	for (size_t i = 0; i < analysis->ranking.count; i++)
		free(analysis->ranking.items[i].culprit);
	for (size_t i = 0; i < analysis->hitches.count; i++)
		hitch_free(&analysis->hitches.items[i]);
	for (size_t i = 0; i < analysis->chosen.count; i++)
		hitch_free(&analysis->chosen.items[i]);
	for (size_t i = 0; i < analysis->calls.count; i++)
		free(analysis->calls.items[i].name);
	engine_free(&analysis->engine);
	free(analysis->ranking.items);
	free(analysis->swapchains.items);
	free(analysis->hitches.items);
	free(analysis->chosen.items);
	free(analysis->rhythms.items);
	free(analysis->shifts.items);
	free(analysis->calls.items);
	free(analysis);
}
