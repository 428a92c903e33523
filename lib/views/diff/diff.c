// SPDX-License-Identifier: MIT
#include "views/diff/diff.h"
#include "views/report/no_frames.h"

#include <string.h>

#include "analysis/frames/stats.h"
#include "util/map.h"

struct process {
	uint32_t swapchain; /* its first */
	struct histogram histogram;
	uint64_t freezes;
	uint64_t normal_ns; /* of its frames, with the late ones at their normal time */
	struct diff_cause totals[CAUSE_COUNT];
};

const char *metric_name(enum metric metric)
{
	static const char *const names[METRIC_COUNT] = { "average", "median",  "p99",
							 "p999",    "low1",    "low01",
							 "worst",   "hitches", "lost" };

	return names[metric];
}

static void add_frame(void *processes, const struct frame *frame, const struct hitch *hitch)
{
	struct process *process = map_get(processes, frame->pid);

	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->swapchain = frame->swapchain;
		map_put(processes, frame->pid, process);
	}
	process->normal_ns += frame->late ? frame->normal_ns : frame->duration_ns;
	if (hitch && frame->phase != PHASE_STARTUP) {
		process->totals[hitch->cause].hitches++;
		process->totals[hitch->cause].lost_ns += (double)hitch->lost_ns;
	}
	/* A freeze counts as a frame here, or a run that hung would pass the thresholds. */
	process->freezes += frame->unfinished;
	histogram_add(&process->histogram, frame->duration_ns);
	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		process->totals[cause].frame_ns += (double)frame->cause_ns[cause];
}

static void keep_steps(struct diff_run *run, const struct analysis *analysis, uint32_t pid)
{
	for (size_t i = 0; i < analysis->steps.count; i++) {
		const struct step *step = &analysis->steps.items[i];

		if (step->lost_ns && step->example.frame.pid == pid && run->step_count < DIFF_STEPS)
			run->steps[run->step_count++] =
				(struct diff_step){ step->example.cause, step->after_ns,
						    step->frames, step->lost_ns };
	}
}

static void normalise(struct diff_run *run)
{
	const struct frame_stats *stats = &run->stats;
	double minutes;

	/* Else a spell that grew long enough to be a step would pass for an improvement. */
	for (const struct diff_step *at = run->steps; at < run->steps + run->step_count; at++) {
		if (at->shared)
			continue;
		run->causes[at->cause].hitches += (double)at->frames;
		run->causes[at->cause].lost_ns += (double)at->lost_ns;
		run->normal_ns = excess(run->normal_ns, at->lost_ns);
	}
	minutes = (double)MAX(run->normal_ns, 1) / (60.0 * NS_PER_S);
	run->metrics[METRIC_AVERAGE] = (double)stats->average_ns;
	run->metrics[METRIC_MEDIAN] = (double)stats->median_ns;
	run->metrics[METRIC_P99] = (double)stats->p99_ns;
	run->metrics[METRIC_P999] = (double)stats->p999_ns;
	run->metrics[METRIC_LOW1] = (double)stats->low1_ns;
	run->metrics[METRIC_LOW01] = (double)stats->low01_ns;
	run->metrics[METRIC_WORST] = (double)stats->max_ns;
	for (int cause = 0; cause < CAUSE_COUNT; cause++) {
		const struct diff_cause *total = &run->causes[cause];

		run->causes[cause] =
			(struct diff_cause){ total->hitches / minutes, total->lost_ns / minutes,
					     total->frame_ns / (double)stats->frames };
		run->metrics[METRIC_HITCHES] += run->causes[cause].hitches;
		run->metrics[METRIC_LOST] += run->causes[cause].lost_ns;
	}
}

int diff_measure(struct ktr_reader *reader, const char *path, struct diff_run *run,
		 struct error *error)
{
	struct map processes = { 0 };
	const struct analysis_options options = { .on_frame = add_frame, .context = &processes };
	struct analysis *analysis = analyse(reader, &options);
	const struct process *best = NULL;

	*run = (struct diff_run){ .path = path,
				  .scheduler = analysis->scheduler,
				  .lost_events = analysis->summary.lost };
	map_for_each(&processes, slot) {
		struct process *process = slot->value;
		struct frame_stats stats = histogram_finish(&process->histogram);

		if (!best || (ORDER(stats.frames, run->stats.frames) ?:
				      ORDER(best->swapchain, process->swapchain)) > 0) {
			best = process;
			run->stats = stats;
		}
	}
	if (best) {
		memcpy(run->process, analysis->swapchains.items[best->swapchain].process,
		       sizeof(run->process));
		run->other_frames = analysis->frames + best->freezes - run->stats.frames;
		run->normal_ns = best->normal_ns;
		memcpy(run->causes, best->totals, sizeof(run->causes));
		keep_steps(run, analysis, analysis->swapchains.items[best->swapchain].pid);
	}
	map_clear(&processes, free);
	if (!run->stats.frames)
		error_format(error, "cannot compare %s: it has no frames. %s", path,
			     explain_no_frames(&analysis->summary.census).text);
	analysis_free(analysis);
	return run->stats.frames ? 0 : -1;
}

static bool are_alike(uint64_t a, uint64_t b)
{
	return MAX(a, b) - MIN(a, b) <= MIN(a, b) / 3;
}

/* The step from a menu into play is in both runs, and would drown the hitches that differ. */
void diff_compare(struct diff *diff)
{
	for (struct diff_step *a = diff->a.steps; a < diff->a.steps + diff->a.step_count; a++)
		for (struct diff_step *b = diff->b.steps;
		     !a->shared && b < diff->b.steps + diff->b.step_count; b++)
			if (!b->shared && are_alike(a->after_ns, b->after_ns) &&
			    are_alike(a->lost_ns, b->lost_ns))
				a->shared = b->shared = true;
	normalise(&diff->a);
	normalise(&diff->b);
}

bool diff_is_over(const struct diff *diff, enum metric metric)
{
	const struct diff_threshold *threshold = &diff->thresholds[metric];
	double a = diff->a.metrics[metric], b = diff->b.metrics[metric];

	/* Equal rates from runs of different lengths can differ in their last bits. */
	return threshold->set && 100 * (b - a) > (threshold->percent + 1e-9) * a;
}

bool diff_any_over(const struct diff *diff)
{
	for (int metric = 0; metric < METRIC_COUNT; metric++)
		if (diff_is_over(diff, metric))
			return true;
	return false;
}
