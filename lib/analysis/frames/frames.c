// SPDX-License-Identifier: MIT
#include "analysis/frames/frames.h"

#include <string.h>

#include "analysis/blame/activities.h"
#include "analysis/blame/explain.h"
#include "analysis/engine/engine.h"
#include "analysis/frames/stats.h"
#include "analysis/frames/steps.h"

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
	struct walked_frame window[WINDOW];

	struct histogram histogram;
	struct shift_finder shifts;
};

static struct walked_frame *frame_at(struct track *track, uint64_t index)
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

static void add_normal(const struct frames *frames, struct inquiry *inquiry,
		       const struct walked_frame *other)
{
	if (!is_late(&frames->options, other->frame.duration_ns, inquiry->frame->frame.normal_ns))
		inquiry->normal[inquiry->normal_count++] = other;
}

static void explain_next(struct frames *frames, struct track *track, size_t max_segments,
			 struct hitch *hitch)
{
	uint64_t at = track->judged;
	struct inquiry inquiry = {
		.timeline = frames->timeline,
		.budget = &frames->budget,
		.frame = frame_at(track, at),
		.max_segments = max_segments,
	};

	for (uint64_t i = 1; i <= CONTEXT_FRAMES; i++) {
		if (at >= track->oldest + i) {
			add_normal(frames, &inquiry, frame_at(track, at - i));
			if (i <= QUEUED_FRAMES)
				inquiry.queued[i - 1] = frame_at(track, at - i);
		}
		if (at + i < track->added)
			add_normal(frames, &inquiry, frame_at(track, at + i));
	}
	explain(&inquiry, hitch);
	if (frames->options.max_activities)
		gather_activities(frames->timeline, inquiry.frame, frames->options.max_activities,
				  hitch);
}

static void count_frame(struct frames *frames, struct track *track, const struct frame *frame)
{
	struct swapchain *swapchain = &track->swapchain;

	frames->analysis->frames++;
	histogram_add(&track->histogram, frame->duration_ns);
	find_shift(&track->shifts, frame, frames->analysis);
	engine_frame(&frames->analysis->engine, frame);
	swapchain->hitches += frame->late;
	if (frame->late)
		return;
	swapchain->gpu_busy_ns = add_capped(swapchain->gpu_busy_ns, frame->gpu_busy_ns);
	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		swapchain->cause_ns[cause] += frame->cause_ns[cause];
}

static void publish(struct frames *frames, struct track *track, struct frame *frame)
{
	const struct analysis_options *options = &frames->options;
	struct analysis *analysis = frames->analysis;
	struct hitch hitch;

	frame->swapchain = track->index;
	frame->normal_ns = track->sorted[(track->added - track->oldest - 1) / 2];
	frame->late = is_late(options, frame->duration_ns, frame->normal_ns);
	count_frame(frames, track, frame);
	if (options->explain_frame && frame->number == options->frame &&
	    analysis->chosen.count < CHOSEN_MAX)
		explain_next(frames, track, CHOSEN_SEGMENTS, vector_add(&analysis->chosen));
	if (frame->late)
		explain_next(frames, track, hitches_segment_limit(&frames->hitches), &hitch);
	if (options->on_frame)
		options->on_frame(options->context, frame, frame->late ? &hitch : NULL);
	if (frame->late)
		hitches_add(&frames->hitches, &hitch);
}

static void judge(struct frames *frames, struct track *track)
{
	struct analysis *analysis = frames->analysis;

	if (track->index == UNLISTED && analysis->swapchains.count < SWAPCHAINS_MAX) {
		track->index = analysis->swapchains.count;
		*vector_add(&analysis->swapchains) = track->swapchain;
	}
	if (track->index == UNLISTED)
		analysis->skipped_frames++;
	else
		publish(frames, track, &frame_at(track, track->judged)->frame);
	if (++track->judged - track->oldest > CONTEXT_FRAMES)
		drop_oldest(track);
}

static void retire(void *context, const struct presenter *presenter, bool superseded)
{
	struct frames *frames = context;
	struct track *track = presenter->user;

	/* Marks that came just before a process's first present were the same frames. */
	if (superseded && !track->judged)
		track->added = 0;
	while (track->judged < track->added)
		judge(frames, track);
	track->swapchain.stats = histogram_finish(&track->histogram);
	track->swapchain.bound = find_bound(&track->swapchain, frames->timeline->scheduler);
	if (track->index != UNLISTED)
		frames->analysis->swapchains.items[track->index] = track->swapchain;
	free(track);
}

void frames_init(struct frames *frames, struct timeline *timeline, struct frame_splitter *splitter,
		 const struct analysis_options *options, struct analysis *analysis)
{
	*frames = (struct frames){ timeline, splitter, *options, analysis, { analysis } };
	*splitter = (struct frame_splitter){ .on_drop = retire, .context = frames };
	if (options->hitch_ratio <= 0)
		frames->options.hitch_ratio = 2;
	if (!options->hitch_margin_ns)
		frames->options.hitch_margin_ns = 4 * NS_PER_MS;
}

static struct track *new_track(struct frames *frames, const struct ktr_event *event)
{
	const struct ktr_thread *process =
		dictionary_thread(frames->timeline->dictionary, event->pid);
	struct track *track = xcalloc(1, sizeof(*track));

	track->index = UNLISTED;
	track->swapchain.id = event->resource.id;
	track->swapchain.pid = event->pid;
	track->swapchain.source = frame_source_of(event);
	process = process ?: dictionary_thread(frames->timeline->dictionary, event->tid);
	if (process)
		memcpy(track->swapchain.process, process->name, KATRA_COMM_SIZE - 1);
	return track;
}

static void add_frame(struct frames *frames, struct track *track, const struct route *route,
		      uint64_t number)
{
	struct walked_frame *walked = frame_at(track, track->added);
	struct frame *frame = &walked->frame;

	*walked = (struct walked_frame){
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
	};
	walk_frame(frames->timeline, &frames->budget, walked);
	sorted_add(track, frame->duration_ns);
	if (track->added - track->judged > CONTEXT_FRAMES)
		judge(frames, track);
}

void frames_present(struct frames *frames, const struct ktr_event *event,
		    const struct frame_end *end, uint64_t head)
{
	const struct katra_present_payload *present = KTR_PAYLOAD(event, PRESENT, present);
	struct timeline *timeline = frames->timeline;
	struct route route = { end->start_ns, event->time, head, event->tid };
	struct track *track = end->presenter->user ?: new_track(frames, event);

	end->presenter->user = track;
	if (present)
		track->swapchain.present_mode = present->present_mode;
	if (end->whole)
		add_frame(frames, track, &route, end->presenter->number);
	track->start = end->presenter->presented_ns;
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
		struct walked_frame *walked = frame_at(track, at - 1);
		const struct route *route = &walked->route;

		if (route->end <= MIN(submit, start))
			break;
		if (submit >= route->start && submit < route->end)
			walked->frame.gpu_busy_ns = add_capped(walked->frame.gpu_busy_ns, duration);
		walked->gpu_running_ns += excess(MIN(end, route->end), MAX(start, route->start));
	}
}

void frames_gpu_work(struct frames *frames, const struct ktr_event *event)
{
	const struct katra_vulkan_gpu_work *work = KTR_VIEW(event, VULKAN, vulkan.gpu_work);

	for (size_t i = 0; work && i < frames->splitter->count; i++)
		if (frames->splitter->presenters[i].pid == event->pid)
			add_gpu_work(frames->splitter->presenters[i].user, work->submit_ns,
				     work->start_ns, work->duration_ns);
}

void frames_make_room(struct frames *frames)
{
	struct timeline *timeline = frames->timeline;

	for (size_t i = 0; i < frames->splitter->count; i++) {
		struct track *track = frames->splitter->presenters[i].user;
		uint64_t needed =
			track->added ? frame_at(track, track->oldest)->first : track->first;

		if (timeline->next - needed <= timeline->size / 2 || timeline_grow(timeline))
			continue;
		while (track->judged < track->added &&
		       timeline->next - frame_at(track, track->judged)->first > timeline->size / 2)
			judge(frames, track);
	}
}

void frames_finish(struct frames *frames)
{
	frame_splitter_finish(frames->splitter);
	frames->analysis->skipped_frames += frames->splitter->skipped;
	hitches_finish(&frames->hitches);
}
