// SPDX-License-Identifier: MIT
#include "analysis/frames/rhythms.h"

/* Fewer hitches than this are evenly spaced too often by chance. */
#define RHYTHM_HITCHES 5
/* The next beat may come after this many hitches that are off the beat. */
#define RHYTHM_LOOKAHEAD 4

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
	struct beat *beats = xcalloc(analysis->hitches.count, sizeof(*beats));
	size_t count = 0;

	for (size_t i = 0; i < analysis->hitches.count; i++) {
		const struct hitch *hitch = &analysis->hitches.items[i];

		if (hitch->in_spell && hitch->spell != hitch->frame.number)
			continue;
		beats[count].group = (uint64_t)hitch->frame.swapchain * CAUSE_COUNT + hitch->cause;
		beats[count++].frame = &hitch->frame;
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
