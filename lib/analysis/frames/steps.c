// SPDX-License-Identifier: MIT
#include "analysis/frames/steps.h"

#include <math.h>

#define STEPS_MAX 1024

/* A game that comes back to its old level had a long drop. Up to this much of it counts. */
#define DROP_MAX_NS (30 * NS_PER_S)

/* The frames on the slower side of the step. */
struct side {
	uint64_t first, end;
	uint64_t ns;
};

static const struct frame *frame_at(const struct track *track, uint64_t index)
{
	return &window_frame(&track->window, index)->frame;
}

static double distance(const struct frame *frame, const double *cause_ns)
{
	double sum = 0;

	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		sum += fabs((double)frame->cause_ns[cause] - cause_ns[cause]);
	return sum;
}

/* The frame whose time is divided among the causes most like the average one's. */
static uint64_t find_example(const struct frames *frames, const struct track *track,
			     const struct side *side)
{
	double mean_ns[CAUSE_COUNT] = { 0 }, count = 0, least = INFINITY;
	uint64_t example = side->end - 1;

	for (uint64_t i = side->first; i < side->end; i++) {
		const struct frame *frame = frame_at(track, i);

		if (!pace_is_normal(&track->pace, frame->duration_ns, side->ns))
			continue;
		count++;
		for (int cause = 0; cause < CAUSE_COUNT; cause++)
			mean_ns[cause] += ((double)frame->cause_ns[cause] - mean_ns[cause]) / count;
	}
	for (uint64_t i = side->first; i < side->end; i++) {
		if (track_has_intervals(frames, track, i) &&
		    distance(frame_at(track, i), mean_ns) < least) {
			least = distance(frame_at(track, i), mean_ns);
			example = i;
		}
	}
	return example;
}

static void explain_example(struct frames *frames, struct track *track, const struct ruling *ruling,
			    struct step *step)
{
	bool slower = step->after_ns > step->before_ns;
	struct side before = { track->window.oldest, ruling->first, step->before_ns };
	struct side after = { ruling->first, ruling->first + ruling->count, step->after_ns };
	struct question question = { ruling->first, ruling->first,
				     MIN(step->before_ns, step->after_ns), .not_before = !slower,
				     .not_after = slower };
	uint64_t index = find_example(frames, track, slower ? &after : &before);
	struct frame *frame = &window_frame(&track->window, index)->frame, saved = *frame;
	struct hitch hitch;

	question.alike_first = slower ? after.first : before.first;
	question.alike_end = slower ? after.end : before.end;
	frame->swapchain = track->index;
	frame->normal_ns = question.normal_ns;
	frame->late = true;
	track_explain(frames, track, &question, index, &hitch);
	*frame = saved;
	step->example = hitch_summary(&hitch);
	hitch_free(&hitch);
}

static void end_drop(struct step *drop, const struct step *recovery)
{
	if (drop->after_ns < drop->before_ns ||
	    recovery->after_ns > drop->before_ns + (drop->after_ns - drop->before_ns) / 4)
		return;
	drop->frames =
		MAX(drop->frames, MIN(recovery->frame - drop->frame, DROP_MAX_NS / drop->after_ns));
	drop->lost_ns = MAX(drop->lost_ns, drop->frames * (drop->after_ns - drop->before_ns));
}

void add_step(struct frames *frames, struct track *track, const struct ruling *ruling)
{
	const struct frame *first = frame_at(track, ruling->first);
	struct step step = {
		.frame = first->number,
		.start_ns = first->start_ns,
		.before_ns = ruling->before_ns,
		.after_ns = ruling->normal_ns,
	};

	if (frames->analysis->steps.count == STEPS_MAX)
		return;
	for (uint64_t i = 0; step.after_ns > step.before_ns && i < ruling->count; i++) {
		uint64_t ns = MIN(frame_at(track, ruling->first + i)->duration_ns, step.after_ns);

		step.frames += ns > step.before_ns;
		step.lost_ns = add_capped(step.lost_ns, excess(ns, step.before_ns));
	}
	explain_example(frames, track, ruling, &step);
	if (track->last_step)
		end_drop(&frames->analysis->steps.items[track->last_step - 1], &step);
	*vector_add(&frames->analysis->steps) = step;
	track->last_step = frames->analysis->steps.count;
}
