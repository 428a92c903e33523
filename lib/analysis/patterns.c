// SPDX-License-Identifier: MIT
#include "analysis/patterns.h"

#define SHIFT_RATIO 1.3
#define SHIFT_MIN_NS 1e6
#define SHIFT_FRAMES 60
#define SETTLE_FRAMES 30
#define MEMORY_FRAMES 256
#define SHIFTS_MAX 64

#define RHYTHM_HITCHES 5
#define RHYTHM_LOOKAHEAD 4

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

struct beat {
	uint64_t group; /* swapchain and cause */
	const struct frame *frame;
};

static int by_group(const void *left, const void *right)
{
	const struct beat *a = left, *b = right;

	return ORDER(a->group, b->group) ?: ORDER(a->frame->start_ns, b->frame->start_ns);
}

static int by_value(const void *left, const void *right)
{
	return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static uint64_t median_gap(const struct beat *beats, size_t count)
{
	uint64_t *gaps = xcalloc(count, sizeof(*gaps)), median;

	for (size_t i = 1; i < count; i++)
		gaps[i - 1] = beats[i].frame->start_ns - beats[i - 1].frame->start_ns;
	qsort(gaps, count - 1, sizeof(*gaps), by_value);
	median = gaps[(count - 1) / 2];
	free(gaps);
	return median;
}

/* Whether another hitch comes one period after the first of @beats, with normal frames between. */
static bool recurs(const struct beat *beats, size_t count, uint64_t period)
{
	const struct frame *frame = beats[0].frame;
	uint64_t tolerance = MAX(period / 10, MIN(frame->normal_ns, period / 5));

	for (size_t i = 1; i < MIN(count, RHYTHM_LOOKAHEAD + 1); i++) {
		uint64_t gap = beats[i].frame->start_ns - frame->start_ns;

		if (MAX(gap, period) - MIN(gap, period) <= tolerance &&
		    beats[i].frame->number - frame->number > i)
			return true;
	}
	return false;
}

static void find_rhythm(const struct beat *beats, size_t count, struct analysis *analysis)
{
	uint64_t period = median_gap(beats, count), hitches = 1;

	for (size_t i = 0; i < count; i++)
		hitches += recurs(beats + i, count - i, period);
	if (hitches >= RHYTHM_HITCHES && hitches * 3 >= count * 2)
		*vector_add(&analysis->rhythms) =
			(struct rhythm){ beats->frame->swapchain, beats->group % CAUSE_COUNT,
					 period, hitches };
}

void find_rhythms(struct analysis *analysis)
{
	size_t count = analysis->hitches.count;
	struct beat *beats = xcalloc(count, sizeof(*beats));

	for (size_t i = 0; i < count; i++) {
		const struct hitch *hitch = &analysis->hitches.items[i];

		beats[i].group = (uint64_t)hitch->frame.swapchain * CAUSE_COUNT + hitch->cause;
		beats[i].frame = &hitch->frame;
	}
	qsort(beats, count, sizeof(*beats), by_group);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && beats[end].group == beats[first].group)
			end++;
		if (end - first >= RHYTHM_HITCHES)
			find_rhythm(beats + first, end - first, analysis);
	}
	free(beats);
}
