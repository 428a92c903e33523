// SPDX-License-Identifier: MIT
#include "analysis/frames/steps.h"

#define SHIFT_RATIO 1.3
#define SHIFT_MIN_NS 1e6
#define SHIFT_FRAMES 60
#define SETTLE_FRAMES 30
#define MEMORY_FRAMES 256
#define SHIFTS_MAX 64

static void add_frame(struct plateau *plateau, const struct frame *frame)
{
	double weight;

	plateau->frames++;
	weight = 1.0 / (double)MIN(plateau->frames, MEMORY_FRAMES);
	plateau->ns += weight * ((double)frame->normal_ns - plateau->ns);
	for (int cause = 0; cause < CAUSE_COUNT; cause++) {
		double *mean = &plateau->cause_ns[cause];

		/* Never quite 0: a mean that decayed to it would pass through slow subnormals. */
		*mean += weight * ((double)frame->cause_ns[cause] + 1e-3 - *mean);
	}
}

/* 1 if @ns is well above @level, -1 if well below. */
static int side_of(double ns, double level)
{
	if (ns > level * SHIFT_RATIO && ns > level + SHIFT_MIN_NS)
		return 1;
	return level > ns * SHIFT_RATIO && level > ns + SHIFT_MIN_NS ? -1 : 0;
}

static void add_shift(const struct shift_finder *finder, uint32_t swapchain,
		      struct analysis *analysis)
{
	const struct plateau *before = &finder->settled, *after = &finder->trial;
	int side = side_of(after->ns, before->ns);
	enum cause best = CAUSE_UNKNOWN;
	double most = 0;

	for (int cause = 0; cause < CAUSE_COUNT; cause++) {
		double change = side * (after->cause_ns[cause] - before->cause_ns[cause]);

		if (change > most) {
			most = change;
			best = cause;
		}
	}
	*vector_add(&analysis->shifts) = (struct shift){
		.swapchain = swapchain,
		.cause = best,
		.frame = finder->frame,
		.start_ns = finder->start_ns,
		.before_ns = (uint64_t)MIN(before->ns, 1e19),
		.after_ns = (uint64_t)MIN(after->ns, 1e19),
	};
}

/* A frame's normal time is a centred median, which ignores hitches and jumps at a step. */
void find_shift(struct shift_finder *finder, const struct frame *frame, struct analysis *analysis)
{
	int side = side_of((double)frame->normal_ns, finder->settled.ns);

	if (frame->late)
		return;
	if (!side || finder->settled.frames < SETTLE_FRAMES) {
		finder->trial.frames = 0;
		add_frame(&finder->settled, frame);
		return;
	}
	if (!finder->trial.frames || side != side_of(finder->trial.ns, finder->settled.ns)) {
		finder->trial = (struct plateau){ 0 };
		finder->frame = frame->number;
		finder->start_ns = frame->start_ns;
	}
	add_frame(&finder->trial, frame);
	if (finder->trial.frames < SHIFT_FRAMES)
		return;
	if (analysis->shifts.count < SHIFTS_MAX)
		add_shift(finder, frame->swapchain, analysis);
	finder->settled = finder->trial;
	finder->trial.frames = 0;
}
