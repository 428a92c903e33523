// SPDX-License-Identifier: MIT
/* Cuts each swapchain's time into frames, and judges each once the frames after it are known. */
#include <string.h>

#include "analysis/analyser.h"
#include "analysis/patterns.h"
#include "analysis/stats.h"

#define WINDOW (2 * CONTEXT_FRAMES + 2)
#define SWAPCHAINS_MAX 1024
#define CHOSEN_MAX 64
#define CHOSEN_SEGMENTS 8192
#define UNLISTED UINT32_MAX

struct track {
	struct swapchain swapchain;
	uint32_t index; /* in analysis.swapchains, once a frame has been judged */

	/* The frame under way. */
	uint64_t start;
	uint64_t first;
	uint64_t gpu_busy_ns;
	uint64_t gpu_running_ns;

	/* Frames from `oldest` to `added` are in the window, and their times in `sorted`. */
	uint64_t oldest;
	uint64_t judged;
	uint64_t added;
	uint64_t sorted[WINDOW];
	struct walked window[WINDOW];

	struct histogram histogram;
	struct shift_finder shifts;
};

static struct walked *frame_at(struct track *track, uint64_t index)
{
	return &track->window[index % WINDOW];
}

static void sorted_add(struct track *track, uint64_t ns)
{
	size_t at = track->added - track->oldest;

	for (; at && track->sorted[at - 1] > ns; at--)
		track->sorted[at] = track->sorted[at - 1];
	track->sorted[at] = ns;
	track->added++;
}

static void drop_oldest(struct track *track)
{
	uint64_t ns = frame_at(track, track->oldest++)->frame.duration_ns;
	size_t count = track->added - track->oldest, at = 0;

	while (track->sorted[at] != ns)
		at++;
	memmove(&track->sorted[at], &track->sorted[at + 1], (count - at) * sizeof(ns));
}

static bool is_late(const struct analysis_options *options, uint64_t ns, uint64_t normal)
{
	return (double)ns >= options->hitch_ratio * (double)normal &&
	       excess(ns, normal) >= options->hitch_margin_ns;
}

static void add_normal(const struct analyser *analyser, struct inquiry *inquiry,
		       const struct walked *other)
{
	if (!is_late(&analyser->options, other->frame.duration_ns, inquiry->frame->frame.normal_ns))
		inquiry->normal[inquiry->normal_count++] = other;
}

static void explain_next(struct analyser *analyser, struct track *track, size_t max_segments,
			 struct hitch *hitch)
{
	uint64_t at = track->judged;
	struct inquiry inquiry = {
		.timeline = &analyser->timeline,
		.credit = &analyser->credit,
		.frame = frame_at(track, at),
		.max_segments = max_segments,
	};

	for (uint64_t i = 1; i <= CONTEXT_FRAMES; i++) {
		if (at >= track->oldest + i) {
			add_normal(analyser, &inquiry, frame_at(track, at - i));
			if (i <= QUEUED_FRAMES)
				inquiry.queued[i - 1] = frame_at(track, at - i);
		}
		if (at + i < track->added)
			add_normal(analyser, &inquiry, frame_at(track, at + i));
	}
	explain(&inquiry, hitch);
	if (analyser->options.max_activities)
		gather_activities(&analyser->timeline, inquiry.frame, &analyser->timeline.credit,
				  analyser->options.max_activities, hitch);
}

static void count_frame(struct analyser *analyser, struct track *track, const struct frame *frame)
{
	struct swapchain *swapchain = &track->swapchain;

	analyser->analysis->frames++;
	histogram_add(&track->histogram, frame->duration_ns);
	find_shift(&track->shifts, frame, analyser->analysis);
	engine_frame(&analyser->analysis->engine, frame);
	swapchain->hitches += frame->late;
	if (frame->late)
		return;
	swapchain->gpu_busy_ns = add_capped(swapchain->gpu_busy_ns, frame->gpu_busy_ns);
	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		swapchain->cause_ns[cause] += frame->cause_ns[cause];
}

static void publish(struct analyser *analyser, struct track *track, struct frame *frame)
{
	const struct analysis_options *options = &analyser->options;
	struct analysis *analysis = analyser->analysis;
	struct hitch hitch;

	frame->swapchain = track->index;
	frame->normal_ns = track->sorted[(track->added - track->oldest - 1) / 2];
	frame->late = is_late(options, frame->duration_ns, frame->normal_ns);
	count_frame(analyser, track, frame);
	if (options->explain_frame && frame->number == options->frame &&
	    analysis->chosen.count < CHOSEN_MAX)
		explain_next(analyser, track, CHOSEN_SEGMENTS, vector_add(&analysis->chosen));
	if (frame->late)
		explain_next(analyser, track, hitches_segment_limit(analyser), &hitch);
	if (options->on_frame)
		options->on_frame(options->context, frame, frame->late ? &hitch : NULL);
	if (frame->late)
		hitches_add(analyser, &hitch);
}

static void judge(struct analyser *analyser, struct track *track)
{
	struct analysis *analysis = analyser->analysis;

	if (track->index == UNLISTED && analysis->swapchains.count < SWAPCHAINS_MAX) {
		track->index = analysis->swapchains.count;
		*vector_add(&analysis->swapchains) = track->swapchain;
	}
	if (track->index == UNLISTED)
		analysis->skipped_frames++;
	else
		publish(analyser, track, &frame_at(track, track->judged)->frame);
	if (++track->judged - track->oldest > CONTEXT_FRAMES)
		drop_oldest(track);
}

static void retire(void *context, const struct presenter *presenter, bool superseded)
{
	struct analyser *analyser = context;
	struct track *track = presenter->user;

	/* Marks that came just before a process's first present were the same frames. */
	if (superseded && !track->judged)
		track->added = 0;
	while (track->judged < track->added)
		judge(analyser, track);
	track->swapchain.stats = histogram_finish(&track->histogram);
	track->swapchain.bound = find_bound(&track->swapchain, analyser->timeline.scheduler);
	if (track->index != UNLISTED)
		analyser->analysis->swapchains.items[track->index] = track->swapchain;
	free(track);
}

void frames_start(struct analyser *analyser)
{
	analyser->splitter = (struct frame_splitter){ .on_drop = retire, .context = analyser };
}

static struct track *new_track(struct analyser *analyser, const struct ktr_event *event)
{
	const struct ktr_thread *process = ktr_thread(analyser->timeline.reader, event->pid);
	struct track *track = xcalloc(1, sizeof(*track));

	track->index = UNLISTED;
	track->swapchain.id = event->resource.id;
	track->swapchain.pid = event->pid;
	track->swapchain.source = frame_source_of(event);
	process = process ?: ktr_thread(analyser->timeline.reader, event->tid);
	if (process)
		memcpy(track->swapchain.process, process->name, KATRA_COMM_SIZE - 1);
	return track;
}

static void sum_step(void *context, const struct step *step)
{
	struct walked *walked = context;
	uint64_t ns = step->end - step->start;

	walked->frame.cause_ns[step->cause] += ns;
	walked->idle_ns[step->cause] += step->idle ? ns : 0;
	walked->frame.present_ns += step->in_present ? ns : 0;
}

static void add_frame(struct analyser *analyser, struct track *track, const struct route *route,
		      uint64_t number)
{
	struct walked *walked = frame_at(track, track->added);
	struct frame *frame = &walked->frame;

	*walked = (struct walked){
		.frame.number = number,
		.frame.start_ns = route->start,
		.frame.duration_ns = route->end - route->start,
		.frame.pid = track->swapchain.pid,
		.frame.tid = route->tid,
		.frame.present_mode = track->swapchain.present_mode,
		.frame.gpu_busy_ns = track->gpu_busy_ns,
		.route = *route,
		.first = track->first,
		.gpu_running_ns = track->gpu_running_ns,
		.errand = analyser->timeline.errand,
		.lossy = route->start < analyser->timeline.loss_end,
	};
	walk(&analyser->timeline, route, &analyser->credit, sum_step, walked);
	frame->cpu_wait_ns = frame->cause_ns[CAUSE_GPU_WAIT] + frame->cause_ns[CAUSE_PACING] +
			     frame->cause_ns[CAUSE_SLEEP];
	frame->cpu_busy_ns = frame->duration_ns - frame->cpu_wait_ns;
	sorted_add(track, frame->duration_ns);
	if (track->added - track->judged > CONTEXT_FRAMES)
		judge(analyser, track);
}

void frames_event(struct analyser *analyser, const struct ktr_event *event)
{
	const struct katra_present_payload *present = KTR_PAYLOAD(event, PRESENT, present);
	struct timeline *timeline = &analyser->timeline;
	struct route route = { .end = event->time, .tid = event->tid };
	struct frame_end end;
	struct track *track;

	if (!frame_splitter_feed(&analyser->splitter, event, &end))
		return;
	track = end.presenter->user ?: new_track(analyser, event);
	end.presenter->user = track;
	route.start = end.start_ns;
	route.head = timeline_present(timeline, event);
	if (present)
		track->swapchain.present_mode = present->present_mode;
	if (end.whole)
		add_frame(analyser, track, &route, end.presenter->number);
	track->start = end.presenter->presented_ns;
	track->first = timeline->next;
	track->gpu_busy_ns = 0;
	track->gpu_running_ns = 0;
}

static void add_gpu_work(struct track *track, uint64_t submit, uint64_t start, uint64_t duration)
{
	uint64_t end = add_capped(start, duration);

	if (submit >= track->start)
		track->gpu_busy_ns = add_capped(track->gpu_busy_ns, duration);
	track->gpu_running_ns += excess(end, MAX(start, track->start));
	for (uint64_t at = track->added; at > track->judged; at--) {
		struct walked *walked = frame_at(track, at - 1);
		const struct route *route = &walked->route;

		if (route->end <= MIN(submit, start))
			break;
		if (submit >= route->start && submit < route->end)
			walked->frame.gpu_busy_ns = add_capped(walked->frame.gpu_busy_ns, duration);
		walked->gpu_running_ns += excess(MIN(end, route->end), MAX(start, route->start));
	}
}

void frames_gpu_work(struct analyser *analyser, const struct ktr_event *event)
{
	const struct katra_vulkan_payload *work = KTR_PAYLOAD(event, VULKAN, vulkan);

	for (size_t i = 0; work && i < analyser->splitter.count; i++)
		if (analyser->splitter.presenters[i].pid == event->pid)
			add_gpu_work(analyser->splitter.presenters[i].user, work->c, work->a,
				     work->b);
}

void frames_make_room(struct analyser *analyser)
{
	struct timeline *timeline = &analyser->timeline;

	for (size_t i = 0; i < analyser->splitter.count; i++) {
		struct track *track = analyser->splitter.presenters[i].user;
		uint64_t needed =
			track->added ? frame_at(track, track->oldest)->first : track->first;

		if (timeline->next - needed <= timeline->size / 2 || timeline_grow(timeline))
			continue;
		while (track->judged < track->added &&
		       timeline->next - frame_at(track, track->judged)->first > timeline->size / 2)
			judge(analyser, track);
	}
}

void frames_finish(struct analyser *analyser)
{
	frame_splitter_finish(&analyser->splitter);
	analyser->analysis->skipped_frames += analyser->splitter.skipped;
}
