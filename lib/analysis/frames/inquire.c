// SPDX-License-Identifier: MIT
/* Chooses the frames that a late one is compared with, and has it explained in time. */
#include "analysis/blame/activities.h"
#include "analysis/blame/explain.h"
#include "analysis/frames/track.h"
#include "analysis/gpu/blame.h"

#define CHOSEN_SEGMENTS 8192

/* Explanations that await their ruling take memory, so only this many keep their details. */
#define EARLY_DETAILED 64

/* A longer frame than this is not like a step's example. */
#define ALIKE_MAX(example_ns) add_capped(example_ns, example_ns)

bool track_has_intervals(const struct frames *frames, const struct track *track, uint64_t index)
{
	const struct timeline *timeline = frames->timeline;
	uint64_t first = window_frame(&track->window, index)->first;

	return first >= timeline->first && timeline->next - first <= timeline->size;
}

bool track_is_chosen(const struct frames *frames, const struct frame *frame)
{
	return frames->options.explain_frame && frame->number == frames->options.frame;
}

bool track_is_trigger(const struct frames *frames, const struct frame *frame)
{
	return frames->trigger_ns && frame->start_ns == frames->trigger_ns;
}

static void add_normal(const struct frames *frames, const struct track *track, uint64_t index,
		       uint64_t normal_ns, struct inquiry *inquiry)
{
	const struct walked_frame *other = window_frame(&track->window, index);

	if (other->frame.late || !pace_is_normal(&track->pace, other->frame.duration_ns, normal_ns))
		return;
	inquiry->normal[inquiry->normal_count++] = other;
	if (inquiry->walkable_count < NORMAL_WALKS && track_has_intervals(frames, track, index))
		inquiry->walkable[inquiry->walkable_count++] = other;
}

static struct inquiry inquire(struct frames *frames, struct track *track,
			      const struct question *question)
{
	const struct window *window = &track->window;
	struct inquiry inquiry = { frames->timeline, &frames->budget, frames->gpu };

	for (uint64_t i = 0; i < CONTEXT_FRAMES; i++) {
		if (!question->not_before && question->first > window->oldest + i)
			add_normal(frames, track, question->first - 1 - i, question->normal_ns,
				   &inquiry);
		if (!question->not_after && question->end + i < window->added)
			add_normal(frames, track, question->end + i, question->normal_ns, &inquiry);
	}
	inquiry.profile = inquiry.walkable_count ? &track->nearby : &track->kept;
	return inquiry;
}

/* A step often begins with a long hitch, whose stacks would drown those of all the other frames. */
static void find_alike(const struct window *window, const struct question *question, uint64_t index,
		       struct inquiry *inquiry)
{
	uint64_t limit_ns = ALIKE_MAX(inquiry->frame->frame.duration_ns);
	uint64_t first = index, end = index + 1;

	while (first > question->alike_first &&
	       window_frame(window, first - 1)->frame.duration_ns <= limit_ns)
		first--;
	while (end < question->alike_end &&
	       window_frame(window, end)->frame.duration_ns <= limit_ns)
		end++;
	inquiry->alike_count = end - first;
	inquiry->alike = window_frame(window, end - 1)->route;
	inquiry->alike.start = window_frame(window, first)->route.start;
}

static void explain_at(struct frames *frames, struct track *track, const struct question *question,
		       uint64_t index, bool detailed, struct hitch *hitch)
{
	struct inquiry inquiry = inquire(frames, track, question);

	inquiry.frame = window_frame(&track->window, index);
	inquiry.max_segments = detailed ? hitches_segment_limit(&frames->hitches) : CAUSE_COUNT;
	if (track_is_chosen(frames, &inquiry.frame->frame)) {
		inquiry.max_segments = CHOSEN_SEGMENTS;
		detailed = true;
	}
	for (uint64_t i = 0; i < QUEUED_FRAMES && index > track->window.oldest + i; i++)
		inquiry.queued[i] = window_frame(&track->window, index - 1 - i);
	inquiry.with_flames = detailed && frames->options.max_activities;
	if (question->alike_end > question->alike_first)
		find_alike(&track->window, question, index, &inquiry);
	explain(&inquiry, hitch);
	if (!inquiry.with_flames)
		return;
	gather_activities(frames->timeline, inquiry.frame, frames->options.max_activities, hitch);
	gather_gpu_marks(&inquiry, hitch);
}

void track_explain(struct frames *frames, struct track *track, const struct question *question,
		   uint64_t index, struct hitch *hitch)
{
	explain_at(frames, track, question, index, true, hitch);
}

static void explain_early(struct frames *frames, struct track *track, uint64_t index)
{
	struct slot *slot = window_slot(&track->window, index);
	struct frame *frame = &slot->walked.frame;
	bool alone;
	struct ruling guess = pace_guess(&track->pace, index, &alone);
	struct question question = { index, index + 1, guess.normal_ns };

	if (!alone)
		question = (struct question){ track->pace.judged, .normal_ns = guess.normal_ns,
					      .not_after = true };
	frame->normal_ns = guess.normal_ns;
	frame->late = frame->duration_ns >= guess.limit_ns;
	if (!frame->late && !track_is_chosen(frames, frame) && !track_is_trigger(frames, frame))
		return;
	slot->early = xcalloc(1, sizeof(*slot->early));
	explain_at(frames, track, &question, index, index - track->pace.judged < EARLY_DETAILED,
		   slot->early);
}

/* Takes the latest frames that seem normal among those secured from @first on. */
static void keep_profile(struct frames *frames, struct track *track, uint64_t first)
{
	struct inquiry inquiry = { frames->timeline, &frames->budget, .profile = &track->kept };

	for (uint64_t i = track->secured; i > first && inquiry.walkable_count < NORMAL_WALKS; i--) {
		const struct walked_frame *walked = window_frame(&track->window, i - 1);

		if (!walked->frame.late && track_has_intervals(frames, track, i - 1))
			inquiry.walkable[inquiry.walkable_count++] = walked;
	}
	profile_update(&inquiry);
}

void track_secure(struct frames *frames, struct track *track)
{
	const struct timeline *timeline = frames->timeline;
	const struct window *window = &track->window;
	uint64_t first = MAX(track->secured, window->oldest);

	for (track->secured = first; track->secured < window->added; track->secured++) {
		if (timeline->next - window_frame(window, track->secured)->first <=
		    timeline->size / 2)
			break;
		if (track->secured >= track->pace.judged)
			explain_early(frames, track, track->secured);
	}
	keep_profile(frames, track, first);
}
