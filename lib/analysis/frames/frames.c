// SPDX-License-Identifier: MIT
#include "analysis/frames/frames.h"

#include <string.h>

#include "analysis/frames/bound.h"
#include "analysis/frames/track.h"
#include "util/text.h"

/* The GPU's times for a frame come within a few frames of its present. */
#define GPU_LAG_FRAMES CONTEXT_FRAMES

static void retire(void *context, const struct presenter *presenter, bool superseded)
{
	struct frames *frames = context;
	struct track *track = presenter->user;
	struct swapchain *swapchain = &track->swapchain;

	/* Marks that came just before a process's first present were the same frames. */
	if (!superseded || track->pace.added > CONTEXT_FRAMES)
		track_settle(frames, track, true);
	/* The normal frames that were examined stand for those that were skimmed. */
	for (int cause = 0; track->examined && cause < CAUSE_COUNT; cause++)
		swapchain->cause_ns[cause] +=
			swapchain->cause_ns[cause] / track->examined * track->skimmed;
	swapchain->stats = histogram_finish(&track->histogram);
	typical_finish(&track->typical, frames->timeline, swapchain);
	find_bound(swapchain,
		   frames->timeline->scheduler && timeline_source(frames->timeline) > SOURCE_PROC);
	display_finish(track);
	if (track->index != UNLISTED)
		frames->analysis->swapchains.items[track->index] = *swapchain;
	profile_free(&track->nearby);
	profile_free(&track->kept);
	window_free(&track->window);
	pace_free(&track->pace);
	free(track);
}

void frames_init(struct frames *frames, struct timeline *timeline, struct frame_splitter *splitter,
		 const struct analysis_options *options, struct analysis *analysis)
{
	const char *trigger = dictionary_property(timeline->dictionary, "trigger_frame_ns");
	const char *reason = dictionary_property(timeline->dictionary, "trigger");

	*frames = (struct frames){ timeline, splitter, *options, analysis };
	frames->hitches.analysis = analysis;
	frames->phases.engine = &analysis->engine;
	analysis->crashed = reason && !strcmp(reason, KTR_TRIGGER_CRASH);
	if (!trigger || !parse_u64(trigger, &frames->trigger_ns))
		frames->trigger_ns = 0;
	*splitter = (struct frame_splitter){ .on_drop = retire, .context = frames };
}

static struct track *new_track(struct frames *frames, const struct ktr_event *event,
			       uint64_t number)
{
	const struct ktr_thread *process =
		dictionary_thread(frames->timeline->dictionary, event->pid);
	struct track *track = xcalloc(1, sizeof(*track));

	track->index = UNLISTED;
	track->pace.fixed = frames->options.rule;
	phases_note_swapchain(&frames->phases, event->pid, number);
	track->swapchain.id = event->resource.id;
	track->swapchain.pid = event->pid;
	track->swapchain.source = frame_source_of(event);
	process = process ?: dictionary_thread(frames->timeline->dictionary, event->tid);
	if (process)
		memcpy(track->swapchain.process, process->name, KATRA_COMM_SIZE - 1);
	return track;
}

void frames_add(struct frames *frames, struct track *track, const struct route *route,
		uint64_t number)
{
	struct slot *slot = window_add(&track->window);
	struct walked_frame *walked = &slot->walked;

	slot->files.opens = frames->phases.files.opens - track->files.opens;
	slot->files.bytes = frames->phases.files.bytes - track->files.bytes;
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
		.skimmed = route->start < frames->timeline->skimmed_until,
		.gpu_running_ns = track->gpu_running_ns,
	};
	walk_frame(frames->timeline, &frames->budget, walked);
}

void frames_present(struct frames *frames, const struct ktr_event *event,
		    const struct frame_end *end, uint64_t head)
{
	const struct katra_present_payload *present = KTR_PAYLOAD(event, PRESENT, present);
	struct timeline *timeline = frames->timeline;
	struct route route = { end->start_ns, event->time, head, event->tid };
	struct track *track =
		end->presenter->user ?: new_track(frames, event, end->presenter->number);

	end->presenter->user = track;
	if (present)
		track->swapchain.present_mode = present->present_mode;
	if (end->whole) {
		frames_add(frames, track, &route, end->presenter->number);
		pace_add(&track->pace, route.end - route.start, frame_may_refresh(event));
		track_settle(frames, track, false);
	}
	track->tid = event->tid;
	track->files = frames->phases.files;
	track->silence = (struct silence){ 0 };
	track->start = end->presenter->presented_ns;
	track->first = timeline->next;
	track->gpu_busy_ns = 0;
	track->gpu_running_ns = 0;
}

static void add_gpu_work(struct track *track, uint64_t submit, uint64_t start, uint64_t duration)
{
	uint64_t end = add_capped(start, duration), added = track->window.added;

	if (submit >= track->start)
		track->gpu_busy_ns = add_capped(track->gpu_busy_ns, duration);
	track->gpu_running_ns += excess(end, MAX(start, track->start));
	for (uint64_t at = added; at > MAX(excess(added, GPU_LAG_FRAMES), track->pace.judged);
	     at--) {
		struct walked_frame *walked = window_frame(&track->window, at - 1);
		const struct route *route = &walked->route;

		if (route->end <= MIN(submit, start))
			break;
		if (submit >= route->start && submit < route->end)
			walked->frame.gpu_busy_ns = add_capped(walked->frame.gpu_busy_ns, duration);
		walked->gpu_running_ns += excess(MIN(end, route->end), MAX(start, route->start));
	}
}

static void note_gpu_work(struct frames *frames, const struct ktr_event *event)
{
	const struct katra_vulkan_gpu_work *work = KTR_VIEW(event, VULKAN, vulkan.gpu_work);

	for (size_t i = 0; work && i < frames->splitter->count; i++) {
		struct gpu_piece left = { work->start_ns,
					  add_capped(work->start_ns, work->duration_ns) },
				 piece;
		struct track *track = frames->splitter->presenters[i].user;

		if (frames->splitter->presenters[i].pid != event->pid)
			continue;
		while (gpu_cover_take(&track->gpu_cover, &left, &piece))
			add_gpu_work(track, work->submit_ns, piece.start, piece.end - piece.start);
	}
}

void frames_event(struct frames *frames, const struct ktr_event *event)
{
	if (event->kind == KATRA_KIND_FRAME_SHOWN)
		display_event(frames, event);
	else
		note_gpu_work(frames, event);
}

void frames_make_room(struct frames *frames)
{
	struct timeline *timeline = frames->timeline;

	for (size_t i = 0; i < frames->splitter->count; i++) {
		struct track *track = frames->splitter->presenters[i].user;
		const struct window *window = &track->window;
		uint64_t needed =
			window->added ? window_frame(window, window->oldest)->first : track->first;

		if (timeline->next - needed > timeline->size / 2 && !timeline_grow(timeline))
			track_secure(frames, track);
	}
}

static int by_step_start(const void *left, const void *right)
{
	const struct step *a = left, *b = right;

	return ORDER(a->start_ns, b->start_ns) ?:
		       ORDER(a->example.frame.swapchain, b->example.frame.swapchain);
}

static int by_spell_start(const void *left, const void *right)
{
	const struct spell *a = left, *b = right;

	return ORDER(a->start_ns, b->start_ns) ?:
		       ORDER(a->example.frame.swapchain, b->example.frame.swapchain);
}

void frames_finish(struct frames *frames)
{
	freeze_finish(frames, frames->analysis->summary.end_ns);
	frame_splitter_finish(frames->splitter);
	frames->analysis->skipped_frames += frames->splitter->skipped;
	hitches_finish(&frames->hitches);
	phases_free(&frames->phases);
	vector_sort(&frames->analysis->steps, by_step_start);
	vector_sort(&frames->analysis->spells, by_spell_start);
}
