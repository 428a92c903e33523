// SPDX-License-Identifier: MIT
#include "analysis/frames/display.h"

#include "analysis/frames/track.h"
#include "analysis/gpu/division.h"
#include "util/sorted.h"

/* No frame waits longer than this for its news. */
#define PATIENCE_NS (3 * NS_PER_S)
#define PATIENCE_FRAMES 1024

/* A driver gives the time at which the picture starts, which may be just ahead of its event. */
#define AHEAD_MAX_NS (20 * NS_PER_MS)

/* A window whose frames are all dropped for this long is hidden. */
#define HIDDEN_NS (500 * NS_PER_MS)
#define MAY_BE_HIDDEN_NS (100 * NS_PER_MS)

#define CHANGES_MIN 8

/* A missed refresh adds a whole one. The floor is above the error of a time from a wait. */
#define MARGIN(refresh_ns) MAX((refresh_ns) / 2, 4500 * NS_PER_US)

static struct track *track_of(const struct frames *frames, const struct ktr_event *event)
{
	for (size_t i = 0; i < frames->splitter->count; i++) {
		const struct presenter *presenter = &frames->splitter->presenters[i];

		if (presenter->pid == event->pid && presenter->id == event->resource.id &&
		    presenter->source != FRAME_SOURCE_MARKS)
			return presenter->user;
	}
	return NULL;
}

/* Numbers rise, by one unless presents are missing. Returns false if the frame is not there. */
static bool find_frame(const struct window *window, uint64_t number, uint64_t *index)
{
	uint64_t low = window->oldest, high = window->added;

	while (low < high) {
		*index = low + (high - low) / 2;
		if (window_frame(window, *index)->frame.number == number)
			return true;
		if (window_frame(window, *index)->frame.number < number)
			low = *index + 1;
		else
			high = *index;
	}
	return false;
}

void display_event(struct frames *frames, const struct ktr_event *event)
{
	const struct katra_shown_payload *shown = KTR_PAYLOAD(event, SHOWN, shown);
	struct track *track = shown ? track_of(frames, event) : NULL;
	struct walked_frame *walked;
	struct display *display;
	uint64_t index;

	if (!track)
		return;
	display = &track->display;
	display->reporting = true;
	if (!find_frame(&track->window, shown->frame, &index))
		return;
	walked = window_frame(&track->window, index);
	if (index < track->pace.judged || walked->frame.fate)
		return;
	if (shown->outcome == KATRA_SHOWN_DROPPED) {
		walked->frame.fate = FRAME_DROPPED;
		return;
	}
	display->settled = MAX(display->settled, index + 1);
	/* A time outside these bounds is on another clock, or another frame's. */
	if (shown->outcome != KATRA_SHOWN_DISPLAYED || shown->shown_ns < walked->route.end ||
	    shown->shown_ns > event->time + AHEAD_MAX_NS)
		return;
	walked->frame.fate = FRAME_SHOWN;
	walked->frame.shown_ns = shown->shown_ns;
	display->refresh_ns = shown->refresh_ns;
	display->compositor = shown->compositor;
	display->roughly = shown->source == KATRA_SHOWN_BY_WAIT;
}

bool display_is_awaited(struct track *track)
{
	const struct window *window = &track->window;
	struct display *display = &track->display;
	uint64_t next = track->pace.judged;

	if (!display->reporting || next < display->settled || next >= window->added)
		return false;
	if (window->added - next > PATIENCE_FRAMES ||
	    window_frame(window, window->added - 1)->route.end -
			    window_frame(window, next)->route.end >
		    PATIENCE_NS)
		display->reporting = false;
	return display->reporting;
}

struct usual {
	uint64_t median, high;
};

static struct usual usual_of(const uint64_t *kept, uint64_t changes)
{
	size_t count = MIN(changes, CHANGES_KEPT);
	uint64_t sorted[CHANGES_KEPT];

	for (size_t i = 0; i < count; i++)
		insert_sorted(sorted, i, kept[i]);
	return (struct usual){ sorted[(count - 1) / 2], sorted[(count - 1) * 7 / 8] };
}

/* The frame that is shown in the place of the one at @index, or NULL if that is not known. */
static const struct frame *next_shown(const struct window *window, uint64_t index)
{
	uint64_t number = window_frame(window, index)->frame.number;

	for (; index < window->added; index++, number++) {
		const struct frame *frame = &window_frame(window, index)->frame;

		if (frame->number != number || frame->fate != FRAME_DROPPED)
			return frame->number == number && frame->fate == FRAME_SHOWN ? frame : NULL;
	}
	return NULL;
}

/* A compositor starts on a picture some time before the refresh: a frame must be ready by then. */
static void find_fault(struct frames *frames, const struct walked_frame *walked, uint64_t due,
		       uint64_t refresh_ns, struct held *held)
{
	uint64_t presented = walked->route.end;
	uint64_t ready = gpu_ready_at(frames->gpu, walked->frame.pid, walked->route.start,
				      presented, held->shown, frames->gpu->budget);

	held->ready = MAX(ready, presented);
	held->by_gpu = held->ready - presented >= held->lost_ns / 2 &&
		       held->ready + refresh_ns / 2 > due &&
		       held->shown - held->ready <= 2 * refresh_ns;
	if (!held->by_gpu)
		held->unsure =
			!ready || held->shown - held->ready <= 2 * refresh_ns ||
			(walked->frame.fate == FRAME_DROPPED && held->still_ns > MAY_BE_HIDDEN_NS);
}

/* A frame's time is that of its present's start. The call itself is part of the next frame. */
static bool was_handed_over_late(const struct window *window, uint64_t index, uint64_t lost_ns)
{
	return index + 1 < window->added &&
	       excess(window_frame(window, index + 1)->frame.present_ns,
		      window_frame(window, index)->frame.present_ns) >= lost_ns / 2;
}

/* The picture stayed for longer than usual, and a frame waited for it for longer than usual. */
static bool find_held(struct frames *frames, struct track *track, uint64_t index, struct held *held)
{
	const struct walked_frame *walked = window_frame(&track->window, index);
	const struct frame *next = next_shown(&track->window, index);
	const struct display *display = &track->display;
	uint64_t still_ns, waited_ns, refresh_ns;
	struct usual still, waited;

	if (!next || display->changes < CHANGES_MIN)
		return false;
	still_ns = excess(next->shown_ns, display->shown_ns);
	waited_ns = excess(next->shown_ns, walked->route.end);
	still = usual_of(display->still_ns, display->changes);
	refresh_ns = display->refresh_ns ?: still.median;
	if (still_ns <= still.high + MARGIN(refresh_ns) ||
	    (next != &walked->frame && still_ns > HIDDEN_NS))
		return false;
	waited = usual_of(display->waited_ns, display->changes);
	if (waited_ns <= waited.high + MARGIN(refresh_ns))
		return false;
	*held = (struct held){ MIN(still_ns - still.median, waited_ns - waited.median),
			       walked->frame.number,
			       still_ns,
			       .shown = next->shown_ns,
			       .compositor = display->compositor,
			       .roughly = display->roughly };
	find_fault(frames, walked, display->shown_ns + still.median, refresh_ns, held);
	return held->by_gpu || !was_handed_over_late(&track->window, index, held->lost_ns);
}

/*
 * A game whose queue is full is held up in turn. Then the late present is the one hitch, and takes
 * this as its reason. Returns whether that is so.
 */
static bool pass_on(struct track *track, uint64_t index, const struct held *held, uint64_t limit_ns)
{
	uint64_t normal_ns = window_frame(&track->window, index)->frame.normal_ns, lost_ns = 0;

	for (; index < track->window.added; index++) {
		struct walked_frame *walked = window_frame(&track->window, index);

		if (walked->route.start >= held->shown)
			break;
		if (walked->frame.duration_ns < limit_ns)
			continue;
		lost_ns += excess(walked->frame.duration_ns, normal_ns);
		walked->held = *held;
	}
	return lost_ns >= held->lost_ns / 2;
}

static void note_change(struct display *display, struct frame *frame)
{
	uint64_t still_ns = excess(frame->shown_ns, display->shown_ns);
	bool hidden = display->first_presented != frame->start_ns + frame->duration_ns &&
		      still_ns > HIDDEN_NS;

	if (display->shown_ns && still_ns && !hidden) {
		size_t at = display->changes++ % CHANGES_KEPT;

		frame->shown_after_ns = still_ns;
		frame->begun_after_ns = excess(frame->start_ns, display->begun_ns);
		display->still_ns[at] = still_ns;
		display->waited_ns[at] = excess(frame->shown_ns, display->first_presented);
	}
	display->shown_ns = frame->shown_ns;
	display->begun_ns = frame->start_ns;
	display->first_presented = 0;
}

static bool has_fixed_rule(const struct frames *frames)
{
	return frames->options.rule.ratio || frames->options.rule.margin_ns;
}

void display_judge(struct frames *frames, struct track *track, uint64_t index, uint64_t limit_ns)
{
	struct slot *slot = window_slot(&track->window, index);
	struct frame *frame = &slot->walked.frame;
	struct display *display = &track->display;
	struct held held;

	if (!frame->fate || frame->number != display->number + 1)
		display->shown_ns = display->first_presented = 0;
	display->number = frame->number;
	if (!frame->fate)
		return;
	if (display->shown_ns && !display->first_presented &&
	    find_held(frames, track, index, &held) && !pass_on(track, index, &held, limit_ns) &&
	    !frame->late && !slot->early &&
	    (!has_fixed_rule(frames) || held.still_ns >= limit_ns)) {
		slot->walked.held = held;
		frame->late = true;
		frame->still_ns = held.still_ns;
	}
	display->first_presented = display->first_presented ?: slot->walked.route.end;
	if (frame->fate == FRAME_SHOWN)
		note_change(display, frame);
}

/* A frame without a display time counts with its own length: it may well be the worst. */
void display_count(struct track *track, const struct frame *frame)
{
	struct display *display = &track->display;

	track->swapchain.shown += frame->fate == FRAME_SHOWN;
	track->swapchain.dropped += frame->fate == FRAME_DROPPED;
	display->timed += !!frame->shown_after_ns;
	if (frame->fate != FRAME_DROPPED)
		histogram_add(&display->histogram, frame->shown_after_ns ?: frame->duration_ns);
}

void display_finish(struct track *track)
{
	struct frame_stats shown = histogram_finish(&track->display.histogram);
	struct swapchain *swapchain = &track->swapchain;

	swapchain->presented = swapchain->stats;
	swapchain->by_display = track->display.timed > shown.frames / 2;
	if (!swapchain->by_display)
		return;
	shown.frames = swapchain->stats.frames;
	shown.total_ns = swapchain->stats.total_ns;
	swapchain->stats = shown;
}
