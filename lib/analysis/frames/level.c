// SPDX-License-Identifier: MIT
#include "analysis/frames/level.h"

#include <string.h>

#include "util/alloc.h"

/* However steady the game, a frame must take this many times the normal one to be late. */
#define RATIO_MIN 1.3
/* However much it wavers, this many times is late. */
#define RATIO_MAX 2.0
/* From here to RATIO_MISS_MAX, a frame looks like a missed refresh. */
#define RATIO_MISS 1.75
#define RATIO_MISS_MAX 2.25

/*
 * Nobody feels a shorter delay, and a busy desktop causes such delays all the time. It is 4 ms, or
 * down to 3 ms so that half a frame at 144 Hz still counts.
 */
#define FELT_NS(normal_ns) MIN(MAX((normal_ns) / 5 * 2, 3 * NS_PER_MS), 4 * NS_PER_MS)
/* A frame of the fastest displays, at 540 Hz. A shorter one did not wait for a refresh. */
#define REFRESH_MIN_NS (1800 * NS_PER_US)

/*
 * The edge of the jitter lies beyond a high percentile, by a multiple of the distance from a lower
 * one. For a bell curve these put it four standard deviations out. The second pair is looser for
 * even wavering, but small stalls in one frame of twenty do not move it.
 */
static const struct fence {
	unsigned int low, high;
	double reach;
} fences[] = { { 80, 95, 2.7 }, { 70, 90, 4.2 } };

/* Frames that have only a few exact lengths have no spread, so the edge lies at least this far. */
#define REACH_MIN 1.04

/* The fewer the frames, the further out the edge is put: twice as far for this many. */
#define FEW_FRAMES 64.0
/* With fewer frames than this, slow ones can be common by chance. */
#define PATTERN_FRAMES 24

/* Slow frames are the game's jitter, and no hitches, if they are more than these shares. */
#define OFTEN_MILD(count) ((count) / 6)
#define OFTEN_ANY(count) ((count)*2 / 5)

#define UPDATE_FRAMES 32
#define GROWTH_ROUNDS 8

struct sample {
	uint64_t *ns; /* in rising order */
	size_t count;
};

static int by_value(const void *left, const void *right)
{
	return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static double percentile(const struct sample *sample, size_t count, unsigned int percent)
{
	size_t rank = (count - 1) * percent / 100;

	return (double)sample->ns[rank];
}

static size_t count_below(const struct sample *sample, double ns)
{
	size_t count = sample->count;

	while (count > 1 && (double)sample->ns[count - 1] >= ns)
		count--;
	return count;
}

/* Of the @body fastest frames. */
static double edge_of(const struct sample *sample, size_t body)
{
	double caution = 1 + FEW_FRAMES / (double)body, edge = 0;

	for (size_t i = 0; i < ARRAY_SIZE(fences); i++) {
		double high = percentile(sample, body, fences[i].high);
		double spread = high - percentile(sample, body, fences[i].low);
		double fence = MAX(high + caution * fences[i].reach * spread, REACH_MIN * high);

		edge = i ? MIN(edge, fence) : fence;
	}
	return edge;
}

/* The body is the frames that are no hitches. It takes in whatever lies within its own edge. */
static size_t grow_body(const struct sample *sample, size_t body)
{
	for (int round = 0; round < GROWTH_ROUNDS; round++) {
		double most = RATIO_MAX * percentile(sample, body, 50);
		size_t wider = count_below(sample, MIN(edge_of(sample, body), most));

		if (wider <= body)
			break;
		body = wider;
	}
	return body;
}

/* A spell is slow frames in a row. Jitter comes in many separate runs. */
static size_t count_runs(const uint64_t *durations, size_t count, double least, double most)
{
	size_t runs = 0;
	bool within = false;

	for (size_t i = 0; i < count; i++) {
		bool was = within;

		within = (double)durations[i] >= least && (double)durations[i] < most;
		runs += within && !was;
	}
	return runs;
}

static uint64_t capped_mean(const struct sample *sample, double most)
{
	double sum = 0;

	for (size_t i = 0; i < sample->count; i++)
		sum += MIN((double)sample->ns[i], most);
	return to_ns(sum / (double)sample->count);
}

/* @kept_ns is the level that these frames were judged by, or 0. */
static void estimate(struct level *level, const uint64_t *durations, size_t count, uint64_t kept_ns)
{
	struct sample sample = { xcalloc(count, sizeof(*durations)), count };
	double middle;
	size_t body;

	memcpy(sample.ns, durations, count * sizeof(*durations));
	qsort(sample.ns, count, sizeof(*durations), by_value);
	/* Just below the median, so that it is the faster of two paces that are equally common. */
	middle = percentile(&sample, count, 45);
	/*
	 * Presents that come in pairs: the long gap is the frame, and the short one nothing. But if
	 * the short ones keep to the level, the game stalls in every other frame.
	 */
	if (count >= PATTERN_FRAMES && (!kept_ns || RATIO_MIN * middle < (double)kept_ns) &&
	    count_runs(durations, count, RATIO_MISS_MAX * middle, 1e30) > OFTEN_ANY(count))
		middle = percentile(&sample, count, 75);
	body = count_below(&sample, RATIO_MIN * middle);
	if (count_runs(durations, count, RATIO_MIN * middle, RATIO_MISS * middle) >
	    OFTEN_MILD(count))
		body = count_below(&sample, RATIO_MISS * middle);
	body = grow_body(&sample, body);

	middle = MAX(middle, percentile(&sample, body, 50));
	level->ns = MAX(to_ns(middle), 1);
	level->mean_ns = capped_mean(&sample, RATIO_MAX * middle);
	level->jitter = edge_of(&sample, body) / (double)level->ns;
	level->basis = count;
	free(sample.ns);
}

void level_start(struct level *level, const uint64_t *durations, size_t count)
{
	level->added = 0;
	estimate(level, durations, count, 0);
}

void level_add(struct level *level, uint64_t duration)
{
	size_t count;

	level->history[level->added++ % LEVEL_HISTORY] = duration;
	count = MIN(level->added, LEVEL_HISTORY);
	if (!(level->added % UPDATE_FRAMES) && count >= MIN(level->basis, LEVEL_HISTORY))
		estimate(level, level->history, count, level->ns);
}

uint64_t level_limit(const struct level *level, uint64_t normal_ns, bool refreshes)
{
	double ratio = MIN(MAX(level->jitter, RATIO_MIN), RATIO_MAX);
	uint64_t felt = FELT_NS(normal_ns);

	if (refreshes && normal_ns >= REFRESH_MIN_NS)
		felt = MIN(felt, to_ns((RATIO_MISS - 1) * (double)normal_ns));
	return MAX(to_ns(ratio * (double)normal_ns), add_capped(normal_ns, felt));
}
