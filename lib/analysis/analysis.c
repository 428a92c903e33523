// SPDX-License-Identifier: MIT
/* Hands each event to the stages in turn. */
#include "analysis/analysis.h"

#include "analysis/engine/engine.h"
#include "analysis/engine/requests.h"
#include "analysis/engine/totals.h"
#include "analysis/frames/frames.h"
#include "analysis/frames/freeze.h"
#include "analysis/frames/rhythms.h"
#include "analysis/gpu/log.h"
#include "analysis/timeline/floods.h"
#include "analysis/timeline/tracker.h"

/*
 * Honest traces need a few steps of walking for each event. A cap on the total keeps the time
 * linear when, say, thirty swapchains all have frames that span the same million events.
 */
#define BUDGET_AT_START (1U << 22)
#define BUDGET_PER_EVENT 32

struct analyser {
	struct analysis *analysis;
	struct analysis_options options;
	bool started;
	bool beyond_timeline[UINT8_MAX + 1]; /* by kind: a later stage wants it too */
	uint64_t check_ring_at;

	struct tracker tracker;
	struct frame_splitter splitter;
	struct frames frames;
	struct gpu_log gpu;
	uint64_t gpu_budget;
	struct call_totals totals;
	struct request_graph requests;
};

static bool is_sum(unsigned int kind)
{
	return kind == KATRA_KIND_READ_SUM || kind == KATRA_KIND_WRITE_SUM;
}

static bool later_stages_want(unsigned int kind)
{
	return frame_kind_matters(kind) || frames_want(kind) || engine_wants(kind) ||
	       freeze_wants(kind) || gpu_log_wants(kind);
}

bool analysis_always_needs(unsigned int kind)
{
	return later_stages_want(kind) || kind == KATRA_KIND_PIPELINE_CREATE ||
	       kind == KATRA_KIND_VK_NAME ||
	       (kind >= KATRA_KIND_TASK_NAME && kind <= KATRA_KIND_TASK_EXIT);
}

struct analyser *analyser_new(struct dictionary *dictionary, const struct analysis_options *options)
{
	struct analyser *analyser = xcalloc(1, sizeof(*analyser));
	struct timeline *timeline = &analyser->tracker.timeline;

	analyser->analysis = xcalloc(1, sizeof(*analyser->analysis));
	if (options)
		analyser->options = *options;
	tracker_init(&analyser->tracker, dictionary);
	timeline->states_since = UINT64_MAX;
	timeline->budget = BUDGET_AT_START;
	frames_init(&analyser->frames, timeline, &analyser->splitter, &analyser->options,
		    analyser->analysis);
	analyser->frames.budget = BUDGET_AT_START;
	analyser->gpu = (struct gpu_log){ timeline, &analyser->options, &analyser->analysis->gpu,
					  &analyser->gpu_budget };
	analyser->gpu_budget = BUDGET_AT_START;
	analyser->frames.gpu = &analyser->gpu;
	analyser->totals.dictionary = dictionary;
	analyser->requests.timeline = timeline;
	analyser->requests.engine = &analyser->analysis->engine;
	analyser->analysis->scheduler = timeline->scheduler;
	for (unsigned int kind = 0; kind <= UINT8_MAX; kind++)
		analyser->beyond_timeline[kind] = later_stages_want(kind) || is_sum(kind);
	return analyser;
}

void analyser_open_span(struct analyser *analyser, const struct ktr_event *begin)
{
	timeline_trim(&analyser->tracker.timeline);
	tracker_begin(&analyser->tracker, begin);
}

static void count_sum(struct analyser *analyser, const struct ktr_event *event)
{
	const struct katra_sum_payload *sum = KTR_PAYLOAD(event, SUM, sum);
	struct scope scope;

	if (!sum)
		return;
	scope = scope_of_sum(event);
	if (analysis_covers(&analyser->options,
			    excess(excess(event->time, sum->age_ns), sum->duration_ns),
			    sum->duration_ns))
		call_totals_add_sum(&analyser->totals, &scope, sum);
	if (event->kind == KATRA_KIND_READ_SUM)
		file_use_add(&analyser->frames.phases.files,
			     &(struct file_use){ .bytes = (uint32_t)sum->bytes });
}

static void feed_later_stages(struct analyser *analyser, const struct ktr_event *event)
{
	struct tracker *tracker = &analyser->tracker;
	struct frame_end end;

	if (gpu_log_wants(event->kind))
		gpu_log_event(&analyser->gpu, event);
	if (is_sum(event->kind))
		count_sum(analyser, event);
	else if (engine_wants(event->kind))
		engine_event(&analyser->analysis->engine, tracker->timeline.dictionary, event);
	else if (frames_want(event->kind))
		frames_event(&analyser->frames, event);
	else if (freeze_wants(event->kind))
		freeze_event(&analyser->frames, event);
	else if (frame_splitter_feed(&analyser->splitter, event, &end))
		frames_present(&analyser->frames, event, &end, tracker_present(tracker, event));
}

static inline void dispatch(struct analyser *analyser, const struct ktr_event *event)
{
	struct ended_span ended;

	if (tracker_feed(&analyser->tracker, event, &ended)) {
		if (analysis_covers(&analyser->options, event->time - ended.duration,
				    ended.duration))
			call_totals_add(&analyser->totals, &ended.scope, ended.duration);
		phases_note_call(&analyser->frames.phases, event);
	}
	if (analyser->beyond_timeline[event->kind])
		feed_later_stages(analyser, event);
	if (requests_want(&analyser->requests, event))
		requests_event(&analyser->requests, event);
}

/* Inlined, since a call for each event would cost a report 3%. */
static inline __attribute__((always_inline)) void feed(struct analyser *analyser,
						       const struct ktr_event *event)
{
	struct timeline *timeline = &analyser->tracker.timeline;

	if (unlikely(!analyser->started)) {
		analyser->started = true;
		timeline->states_since = event->time;
	}
	analyser->frames.budget += BUDGET_PER_EVENT;
	timeline->budget += BUDGET_PER_EVENT;
	if (!tracker_feed_scheduler(&analyser->tracker, event))
		dispatch(analyser, event);
	if (unlikely(timeline->threads.count >= THREADS_MAX))
		timeline_trim(timeline);
	if (unlikely(timeline->next >= analyser->check_ring_at)) {
		frames_make_room(&analyser->frames);
		analyser->check_ring_at = timeline->next + timeline->size / 4;
	}
}

void analyser_feed(struct analyser *analyser, const struct ktr_event *event)
{
	feed(analyser, event);
}

struct analysis *analyser_finish(struct analyser *analyser, const struct ktr_summary *summary)
{
	struct analysis *analysis = analyser->analysis;

	analysis->summary = *summary;
	analysis->from_ns = MIN(MAX(summary->start_ns, analyser->options.from_ns), summary->end_ns);
	analysis->to_ns = MIN(summary->end_ns, analyser->options.to_ns ?: UINT64_MAX);
	analysis->source = timeline_source(&analyser->tracker.timeline);
	frames_finish(&analyser->frames);
	gpu_log_finish(&analyser->gpu);
	find_rhythms(analysis);
	call_totals_finish(&analyser->totals, analysis);
	engine_finish(&analysis->engine, summary->end_ns);
	requests_settle(&analyser->requests);
	tracker_free(&analyser->tracker);
	free(analyser);
	return analysis;
}

struct analysis *analyse(struct ktr_reader *reader, const struct analysis_options *options)
{
	struct analyser *analyser = analyser_new(ktr_dictionary(reader), options);
	const struct ktr_event *event;

	for (size_t i = 0; (event = ktr_open_span(reader, i)); i++)
		analyser_open_span(analyser, event);
	while ((event = ktr_next(reader)))
		feed(analyser, event);
	return analyser_finish(analyser, ktr_summary(reader));
}
