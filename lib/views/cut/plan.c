// SPDX-License-Identifier: MIT
/* Finds the frames that a cut is for, and sums up the report on them to check the cut against. */
#include <string.h>

#include "analysis/analysis.h"
#include "views/cut/cut.h"
#include "util/mix.h"

/* Enough for a lone hitch and the frames queued before it. A spell or jitter needs the wide one. */
#define NARROW_FRAMES (CONTEXT_FRAMES + 5)
#define WIDE_FRAMES 400
/* The first frames have no others before them to show who had the CPUs. */
#define LEAD_NS (250 * NS_PER_MS)

static const uint64_t margins[CUT_WINDOWS - 1] = { NARROW_FRAMES, WIDE_FRAMES };

struct history {
	uint64_t frames;
	uint64_t last_wanted; /* counting from 1 */
	uint64_t starts[WIDE_FRAMES + 1];
};

struct survey {
	struct cut_plan *plan;
	VECTOR(struct history) swapchains;
};

static uint64_t digest_verdict(const struct hitch *hitch, bool with_names)
{
	uint64_t digest = mix(mix(hitch->cause, hitch->doubts),
			      hitch->certainty << 8 | (hitch->frame.late ? hitch->frame.phase : 0));

	for (size_t i = 0; i < hitch->chain.count; i++) {
		const struct link *link = &hitch->chain.items[i];

		digest = mix(digest, link->tid);
		if (with_names)
			digest = mix(mix(digest, katra_hash(link->name, strlen(link->name))),
				     katra_hash(link->text, strlen(link->text)));
	}
	return digest;
}

static uint64_t digest_segments(const struct hitch *hitch)
{
	uint64_t digest = 0;

	for (size_t i = 0; i < hitch->segments.count; i++) {
		const struct segment *part = &hitch->segments.items[i];

		digest = mix(mix(digest, part->duration_ns),
			     (uint64_t)part->tid << 32 | part->cause << 16 | part->state << 8 |
				     part->depth);
	}
	return digest;
}

static uint64_t digest_frame(const struct frame *frame)
{
	return mix(mix(mix(frame->number, frame->start_ns), frame->normal_ns) + frame->freeze_end,
		   katra_hash(frame->cause_ns, sizeof(frame->cause_ns)));
}

static bool is_wanted(const struct survey *survey, const struct frame *frame)
{
	const struct cut_options *options = &survey->plan->options;

	if (options->by_frame)
		return frame->number == options->frame;
	return frame->start_ns < options->to_ns &&
	       frame->start_ns + frame->duration_ns > options->from_ns;
}

static void widen(struct cut_window *window, uint64_t start_ns, uint64_t end_ns)
{
	window->start_ns = MIN(window->start_ns, start_ns);
	window->end_ns = MAX(window->end_ns, end_ns);
}

/* How a freeze ended shows only after the recorder's last look at it. */
static uint64_t end_of(const struct frame *frame)
{
	uint64_t tail_ns = frame->unfinished ? MAX(2 * NS_PER_S, frame->duration_ns / 8) : 0;

	return add_capped(frame->start_ns + frame->duration_ns, tail_ns);
}

static void on_frame(void *context, const struct frame *frame, const struct hitch *hitch)
{
	struct survey *survey = context;
	struct cut_plan *plan = survey->plan;
	struct history *history;

	while (survey->swapchains.count <= frame->swapchain)
		*vector_add(&survey->swapchains) = (struct history){ 0 };
	history = &survey->swapchains.items[frame->swapchain];
	history->starts[history->frames++ % ARRAY_SIZE(history->starts)] = frame->start_ns;
	if (is_wanted(survey, frame)) {
		history->last_wanted = history->frames;
		plan->frames++;
		plan->digest += mix(digest_frame(frame),
				    hitch ? digest_verdict(hitch, !plan->options.anonymise) : 0);
	}
	for (size_t i = 0; history->last_wanted && i < ARRAY_SIZE(margins); i++) {
		uint64_t first = history->last_wanted - MIN(history->last_wanted, margins[i] + 1);
		uint64_t start = history->starts[first % ARRAY_SIZE(history->starts)];

		if (history->frames == history->last_wanted)
			widen(&plan->windows[i], start - (first ? 0 : MIN(start, LEAD_NS)), 0);
		if (history->frames - history->last_wanted <= margins[i])
			widen(&plan->windows[i], UINT64_MAX, end_of(frame));
	}
}

void cut_plan(struct ktr_reader *reader, const struct cut_options *options, struct cut_plan *plan)
{
	struct survey survey = { plan };
	const struct analysis_options hooks = { .explain_frame = options->by_frame,
						.frame = options->frame,
						.on_frame = on_frame,
						.context = &survey };
	struct analysis *analysis;

	*plan = (struct cut_plan){ *options };
	for (size_t i = 0; i < ARRAY_SIZE(margins); i++)
		plan->windows[i] = options->by_frame ?
					   (struct cut_window){ UINT64_MAX, 0 } :
					   (struct cut_window){ options->from_ns, options->to_ns };
	plan->windows[CUT_WINDOWS - 1].end_ns = UINT64_MAX;
	analysis = analyse(reader, &hooks);
	for (size_t i = 0; i < analysis->chosen.count; i++) {
		const struct hitch *chosen = &analysis->chosen.items[i];

		plan->digest +=
			mix(digest_verdict(chosen, !options->anonymise), digest_segments(chosen));
	}
	analysis_free(analysis);
	free(survey.swapchains.items);
}

bool cut_agrees(const char *path, const struct cut_plan *plan)
{
	struct ktr_reader *reader = ktr_open(path, &(struct error){ 0 });
	struct cut_plan again;

	if (!reader)
		return false;
	cut_plan(reader, &plan->options, &again);
	ktr_close(reader);
	return again.frames == plan->frames && again.digest == plan->digest;
}
