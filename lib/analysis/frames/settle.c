// SPDX-License-Identifier: MIT
/* Turns the rule's rulings into frames, hitches and spells, and gives them out. */
#include "analysis/engine/engine.h"
#include "analysis/frames/spells.h"
#include "analysis/frames/steps.h"
#include "analysis/frames/track.h"

#define SWAPCHAINS_MAX 1024
#define CHOSEN_MAX 64

/* A frame that set off a snapshot is late if it is at all slower than normal. */
#define TRIGGER_LIMIT(normal_ns) add_capped(normal_ns, (normal_ns) / 8)

static void count_frame(struct frames *frames, struct track *track, uint64_t index)
{
	const struct slot *slot = window_slot(&track->window, index);
	const struct frame *frame = &slot->walked.frame;
	struct swapchain *swapchain = &track->swapchain;

	swapchain->hitches += frame->late;
	if (frame->unfinished)
		return;
	frames->analysis->frames++;
	histogram_add(&track->histogram, frame->duration_ns);
	display_count(track, frame);
	engine_frame(&frames->analysis->engine, frame);
	if (frame->late)
		return;
	/* Not the work that the frame submitted, which may have run during a late one. */
	swapchain->gpu_busy_ns += MIN(slot->walked.gpu_running_ns, frame->duration_ns);
	track->skimmed += slot->walked.skimmed;
	if (slot->walked.skimmed)
		return;
	track->examined++;
	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		swapchain->cause_ns[cause] += frame->cause_ns[cause];
	if (track_has_intervals(frames, track, index))
		typical_add(&track->typical, frames->timeline, &frames->budget, &slot->walked);
}

static void get_explanation(struct frames *frames, struct track *track,
			    const struct question *question, uint64_t index, struct hitch *hitch)
{
	struct slot *slot = window_slot(&track->window, index);

	if (!slot->early) {
		track_explain(frames, track, question, index, hitch);
		return;
	}
	*hitch = *slot->early;
	hitch->frame = slot->walked.frame;
	hitch->lost_ns = excess(hitch->frame.duration_ns, hitch->frame.normal_ns);
	free(slot->early);
	slot->early = NULL;
}

/* @spell is NULL unless the frame is part of one. */
static void give_out(struct frames *frames, struct track *track, const struct question *question,
		     uint64_t index, struct spell_builder *spell)
{
	const struct frame *frame = &window_frame(&track->window, index)->frame;
	const struct analysis_options *options = &frames->options;
	struct analysis *analysis = frames->analysis;
	bool chosen = track_is_chosen(frames, frame) && analysis->chosen.count < CHOSEN_MAX;
	bool trigger = track_is_trigger(frames, frame) && !analysis->triggers.count;
	bool explained = frame->late || chosen || trigger;
	struct hitch hitch;

	count_frame(frames, track, index);
	if (explained) {
		get_explanation(frames, track, question, index, &hitch);
		if (spell && frame->late)
			spell_add(spell, &hitch);
		if (chosen)
			*vector_add(&analysis->chosen) = hitch_copy(&hitch);
		if (trigger)
			*vector_add(&analysis->triggers) = hitch_summary(&hitch);
	}
	if (options->on_frame)
		options->on_frame(options->context, frame, frame->late ? &hitch : NULL);
	if (frame->late)
		hitches_add(&frames->hitches, &hitch);
	else if (explained)
		hitch_free(&hitch);
}

static bool is_in_range(const struct frames *frames, const struct frame *frame)
{
	return analysis_covers(&frames->options, frame->start_ns, frame->duration_ns);
}

/* Returns whether there is room for the swapchain. */
static bool list_swapchain(struct frames *frames, struct track *track)
{
	struct analysis *analysis = frames->analysis;

	if (track->index == UNLISTED && analysis->swapchains.count < SWAPCHAINS_MAX) {
		track->index = analysis->swapchains.count;
		*vector_add(&analysis->swapchains) = track->swapchain;
	}
	return track->index != UNLISTED;
}

/* Returns what its late frames come to. */
static struct delay judge(struct frames *frames, struct track *track, const struct ruling *ruling)
{
	struct delay delay = { 0 };

	for (uint64_t i = ruling->first; i < ruling->first + ruling->count; i++) {
		struct slot *slot = window_slot(&track->window, i);
		struct frame *frame = &slot->walked.frame;
		uint64_t limit = ruling->limit_ns;

		if (track_is_trigger(frames, frame))
			limit = MIN(limit, TRIGGER_LIMIT(ruling->normal_ns));
		frame->normal_ns = ruling->normal_ns;
		frame->late = frame->duration_ns >= limit;
		slot->files.ns = frame->duration_ns;
		file_use_add(frame->late ? &delay.files : &track->usual_files, &slot->files);
		display_judge(frames, track, i, ruling->limit_ns);
	}
	return delay;
}

static void settle_frames(struct frames *frames, struct track *track, const struct ruling *ruling)
{
	struct question question = { ruling->first, ruling->first + ruling->count,
				     ruling->normal_ns };
	struct delay delay = judge(frames, track, ruling);
	struct spell_builder spell;
	bool is_spell = ruling->kind == RULING_SPELL;

	delay.usual = &track->usual_files;
	delay.starting = ruling->starting;
	if (is_spell)
		spell_begin(&spell);
	for (uint64_t i = question.first; i < question.end; i++) {
		struct frame *frame = &window_frame(&track->window, i)->frame;

		frame->phase = phases_find(&frames->phases, frame, &delay);
		if (!is_in_range(frames, frame))
			continue;
		if (!list_swapchain(frames, track)) {
			frames->analysis->skipped_frames++;
			continue;
		}
		frame->swapchain = track->index;
		give_out(frames, track, &question, i, is_spell ? &spell : NULL);
	}
	if (is_spell)
		spell_end(&spell, frames->analysis);
	window_drop(&track->window, excess(question.end, CONTEXT_FRAMES));
}

void track_settle(struct frames *frames, struct track *track, bool ending)
{
	struct ruling ruling;

	while ((ending || !display_is_awaited(track)) && pace_next(&track->pace, ending, &ruling)) {
		if (ruling.kind != RULING_STEP)
			settle_frames(frames, track, &ruling);
		else if (is_in_range(frames, &window_frame(&track->window, ruling.first)->frame) &&
			 list_swapchain(frames, track))
			add_step(frames, track, &ruling);
	}
}

void track_settle_freeze(struct frames *frames, struct track *track, enum freeze_end end)
{
	uint64_t index = track->window.added - 1;
	struct frame *frame = &window_frame(&track->window, index)->frame;
	struct question question = { index, index + 1, track->pace.level.ns };

	frame->normal_ns = question.normal_ns;
	frame->late = true;
	frame->unfinished = true;
	frame->freeze_end = end;
	if (is_in_range(frames, frame) && list_swapchain(frames, track)) {
		frame->swapchain = track->index;
		give_out(frames, track, &question, index, NULL);
	}
	track->window.added--;
}
