// SPDX-License-Identifier: MIT
#include "analysis/frames/pace.h"

#include <string.h>

#include "util/sorted.h"

#define FIXED_RATIO 2.0
#define FIXED_MARGIN_NS (4 * NS_PER_MS)

/* The first level comes from this many frames. */
#define OPENING_FRAMES (2 * CONTEXT_FRAMES + 1)

/* A frame is off the level by this ratio: halfway to the smallest step. */
#define OFF_LEVEL 1.15

/* A stretch outlives up to this many frames in a row that do not belong to it. */
#define SCORE_MAX 8

/* A frame counts for no more than this towards a step, so a few long hitches never make one. */
#define COUNTED_MAX_NS (250 * NS_PER_MS)

/* Where waiting for LASTING_NS is pointless, a change has lasted after this long and this many. */
#define BRIEFLY_NS NS_PER_S
#define BRIEFLY_FRAMES 30

/* A smaller change moves the level, but nobody is told. */
#define STEP_RATIO 1.3
#define STEP_MIN_NS NS_PER_MS

/* Fewer late frames in a row are told of singly. */
#define SPELL_FRAMES 4

/* Start-up is over after this many frames on time in a row, and after the opening in any case. */
#define STEADY_FRAMES 10

/*
 * The median of a few neighbours wavers too. It raises a frame's limit only by as much as it lies
 * beyond this ratio to the level.
 */
#define NEIGHBOURS_NOISE 1.05

/* A freeze is this long, and this many normal frames. A program that exits in order gets longer. */
#define FREEZE_NS NS_PER_S
#define FREEZE_FRAMES 10
#define SHUTDOWN_NS (5 * NS_PER_S)

static const uint64_t *durations_from(const struct pace *pace, uint64_t index)
{
	return pace->durations.items + pace->durations.count - (pace->added - index);
}

uint64_t pace_duration(const struct pace *pace, uint64_t index)
{
	return *durations_from(pace, index);
}

static uint64_t limit_of(const struct pace *pace, uint64_t normal_ns)
{
	return level_limit(&pace->level, normal_ns, pace->refreshes);
}

void pace_add(struct pace *pace, uint64_t duration_ns, bool refreshes)
{
	size_t needed = pace->added - excess(pace->judged, CONTEXT_FRAMES);

	if (pace->durations.count > 4 * needed) {
		memmove(pace->durations.items, durations_from(pace, pace->added - needed),
			needed * sizeof(duration_ns));
		pace->durations.count = needed;
	}
	*vector_add(&pace->durations) = duration_ns;
	pace->added++;
	pace->refreshes = refreshes;
	if (!pace->level.ns)
		pace->opening_ns += MIN(duration_ns, COUNTED_MAX_NS);
}

static int side_of(const struct pace *pace, uint64_t duration_ns)
{
	double ratio = (double)duration_ns / (double)pace->level.ns;

	return (ratio > OFF_LEVEL) - (ratio < 1 / OFF_LEVEL);
}

static void extend(struct stretch *stretch, bool belongs, uint64_t duration_ns)
{
	stretch->seen++;
	stretch->ns += MIN(duration_ns, COUNTED_MAX_NS);
	stretch->score = belongs ? MIN(stretch->score + 1, SCORE_MAX) : stretch->score - 1;
	stretch->end = belongs ? stretch->seen : stretch->end;
}

static bool lasted_briefly(const struct pace *pace)
{
	return pace->stretch.ns >= BRIEFLY_NS && pace->stretch.end - pace->judged >= BRIEFLY_FRAMES;
}

/* A game that is faster for longer than it was slow had only been warming up. */
static bool has_lasted(const struct pace *pace)
{
	const struct stretch *stretch = &pace->stretch;

	if (stretch->seen - pace->judged >= LASTING_FRAMES)
		return true;
	return stretch->end == stretch->seen &&
	       (stretch->ns >= LASTING_NS ||
		(stretch->side < 0 && stretch->ns > pace->level_age_ns && lasted_briefly(pace)));
}

/* At the end of a trace, a recovery from a drop needs less proof than something new. */
static bool has_lasted_to_the_end(const struct pace *pace)
{
	return lasted_briefly(pace) || (pace->dropped && pace->stretch.side < 0 &&
					pace->stretch.end - pace->judged >= BRIEFLY_FRAMES);
}

enum fate {
	FATE_OPEN,
	FATE_PASSED,
	FATE_LASTED,
};

static enum fate follow_stretch(struct pace *pace, bool ending)
{
	struct stretch *stretch = &pace->stretch;
	uint64_t first = pace->judged;

	if (!stretch->side) {
		*stretch = (struct stretch){ side_of(pace, pace_duration(pace, first)),
					     .seen = first };
		extend(stretch, true, pace_duration(pace, first));
	}
	while (stretch->side && stretch->score) {
		uint64_t duration_ns;

		if (has_lasted(pace))
			return FATE_LASTED;
		if (stretch->seen == pace->added && !ending)
			return FATE_OPEN;
		if (stretch->seen == pace->added)
			return has_lasted_to_the_end(pace) ? FATE_LASTED : FATE_PASSED;
		duration_ns = pace_duration(pace, stretch->seen);
		extend(stretch, side_of(pace, duration_ns) == stretch->side, duration_ns);
	}
	return FATE_PASSED;
}

static bool is_step(uint64_t before_ns, uint64_t after_ns)
{
	uint64_t low = MIN(before_ns, after_ns), high = MAX(before_ns, after_ns);

	return (double)high >= STEP_RATIO * (double)low && high - low >= STEP_MIN_NS;
}

/* Returns whether the new level makes a step. */
static bool change_level(struct pace *pace, struct ruling *ruling)
{
	uint64_t first = pace->judged, count = pace->stretch.end - first;
	uint64_t mean_ns = pace->level.mean_ns;
	/* Any level but the first has lasted, however few its frames. */
	bool established = pace->level_first || first >= BRIEFLY_FRAMES;

	*ruling = (struct ruling){ RULING_STEP, first, count, .before_ns = pace->level.ns };
	level_start(&pace->level, durations_from(pace, first), count);
	pace->level_first = first;
	pace->level_age_ns = 0;
	pace->dropped = pace->level.ns > ruling->before_ns;
	ruling->normal_ns = pace->level.ns;
	return established && is_step(ruling->before_ns, ruling->normal_ns) &&
	       is_step(mean_ns, pace->level.mean_ns);
}

/* A level that was just made from these very frames would only be made again. */
static bool may_change_level(const struct pace *pace)
{
	return !pace->level_first || pace->judged - pace->level_first >= CONTEXT_FRAMES;
}

/* The end of the frames over the limit that begin at the first unjudged one, gaps and all. */
static uint64_t find_group(const struct pace *pace)
{
	uint64_t limit = limit_of(pace, pace->level.ns), first = pace->judged;
	struct stretch group = { .seen = first };

	if (pace_duration(pace, first) < limit)
		return first + 1;
	do
		extend(&group, pace_duration(pace, group.seen) >= limit, 0);
	while (group.score && group.seen < pace->passing_end);
	return group.end - first < SPELL_FRAMES ? first + 1 : group.end;
}

struct span {
	uint64_t first, end;
};

static size_t gather(const struct pace *pace, struct span span, uint64_t least, uint64_t limit,
		     uint64_t *sorted, size_t count)
{
	for (uint64_t i = span.first; i < span.end; i++)
		if (pace_duration(pace, i) >= least && pace_duration(pace, i) < limit)
			insert_sorted(sorted, count++, pace_duration(pace, i));
	return count;
}

/* The median of the frames on either side of @group that are from @least up to @limit long. */
static uint64_t median_around(const struct pace *pace, struct span group, uint64_t least,
			      uint64_t limit)
{
	struct span before = { MAX(excess(group.first, CONTEXT_FRAMES), pace->level_first),
			       group.first };
	struct span after = { group.end, MIN(group.end + CONTEXT_FRAMES, pace->added) };
	uint64_t sorted[2 * CONTEXT_FRAMES];
	size_t count = gather(pace, before, least, limit, sorted, 0);

	count = gather(pace, after, least, limit, sorted, count);
	return count >= SPELL_FRAMES ? sorted[(count - 1) / 2] : pace->level.ns;
}

static bool is_fixed(const struct pace *pace)
{
	return pace->fixed.ratio > 0 || pace->fixed.margin_ns;
}

static uint64_t fixed_limit(const struct fixed_rule *fixed, uint64_t normal_ns)
{
	double ratio = fixed->ratio > 0 ? fixed->ratio : FIXED_RATIO;

	return MAX(to_ns(ratio * (double)normal_ns),
		   add_capped(normal_ns, fixed->margin_ns ?: FIXED_MARGIN_NS));
}

static uint64_t count_from(const struct pace *pace, struct span span, uint64_t least)
{
	uint64_t count = 0;

	for (uint64_t i = span.first; i < span.end; i++)
		count += pace_duration(pace, i) >= least;
	return count;
}

static struct ruling rule_on(const struct pace *pace, struct span group)
{
	uint64_t level = pace->level.ns, count = group.end - group.first;
	uint64_t normal = median_around(pace, group, level / 2, limit_of(pace, level));
	uint64_t limit = limit_of(pace, MAX(level, to_ns((double)normal / NEIGHBOURS_NOISE)));
	struct ruling ruling = { RULING_FRAMES, group.first, count, normal };

	ruling.limit_ns = is_fixed(pace) ? fixed_limit(&pace->fixed, normal) : limit;
	if (count_from(pace, group, ruling.limit_ns) < MAX(SPELL_FRAMES, count / 2))
		return ruling;
	/* Within a spell, a frame that its jitter brings just under the limit is late too. */
	ruling.kind = RULING_SPELL;
	if (!is_fixed(pace))
		ruling.limit_ns = normal + excess(limit, normal) / 2;
	return ruling;
}

bool pace_is_starting(const struct pace *pace)
{
	return pace->steady < STEADY_FRAMES && pace->judged < OPENING_FRAMES;
}

static void learn(struct pace *pace, struct ruling *ruling)
{
	ruling->starting = pace_is_starting(pace);
	for (; pace->judged < ruling->first + ruling->count; pace->judged++) {
		uint64_t duration_ns = pace_duration(pace, pace->judged);

		if (ruling->starting)
			pace->steady = duration_ns < ruling->limit_ns ? pace->steady + 1 : 0;
		if (ruling->kind != RULING_SPELL && !pace->passing_fast)
			level_add(&pace->level, duration_ns);
		pace->level_age_ns += MIN(duration_ns, COUNTED_MAX_NS);
	}
}

/* An opening that begins fast and goes on slowly may be mostly spell. Only more frames can tell. */
static bool is_opening_clear(const struct pace *pace)
{
	const uint64_t *durations = durations_from(pace, 0);
	uint64_t slowest_at_first = 0;

	for (int i = 0; i < SPELL_FRAMES; i++)
		slowest_at_first = MAX(slowest_at_first, durations[i]);
	return count_from(pace, (struct span){ 0, OPENING_FRAMES },
			  limit_of(pace, slowest_at_first)) <= CONTEXT_FRAMES;
}

static bool open_level(struct pace *pace, bool ending)
{
	bool lasted = pace->opening_ns >= 2 * LASTING_NS || pace->added >= LASTING_FRAMES;

	if (!ending && (pace->added < OPENING_FRAMES || !(lasted || is_opening_clear(pace))))
		return false;
	level_start(&pace->level, durations_from(pace, 0), pace->added);
	return true;
}

bool pace_next(struct pace *pace, bool ending, struct ruling *ruling)
{
	if (pace->judged == pace->added || (!pace->level.ns && !open_level(pace, ending)))
		return false;
	while (pace->judged >= pace->passing_end) {
		enum fate fate = follow_stretch(pace, ending);
		int side = pace->stretch.side;

		if (fate == FATE_OPEN)
			return false;
		pace->stretch.side = 0;
		if (fate == FATE_PASSED || !pace->judged || !may_change_level(pace)) {
			pace->passing_end = pace->stretch.end;
			pace->passing_fast =
				side < 0 && pace->passing_end - pace->judged >= CONTEXT_FRAMES;
		} else if (change_level(pace, ruling)) {
			return true;
		}
	}
	if (pace->group_end <= pace->judged)
		pace->group_end = find_group(pace);
	if (pace->added < pace->group_end + CONTEXT_FRAMES && !ending)
		return false;
	*ruling = rule_on(pace, (struct span){ pace->judged, pace->group_end });
	learn(pace, ruling);
	return true;
}

struct ruling pace_guess(const struct pace *pace, uint64_t index, bool *alone)
{
	uint64_t around = median_around(pace, (struct span){ index, index + 1 }, 0, UINT64_MAX);
	struct ruling ruling = { RULING_FRAMES, index, 1 };

	*alone = !pace->level.ns || pace_duration(pace, index) >= limit_of(pace, around);
	ruling.normal_ns = *alone ? around : pace->level.ns;
	ruling.limit_ns = is_fixed(pace) ? fixed_limit(&pace->fixed, ruling.normal_ns) :
					   limit_of(pace, ruling.normal_ns);
	return ruling;
}

bool pace_is_normal(const struct pace *pace, uint64_t duration_ns, uint64_t normal_ns)
{
	return duration_ns >= normal_ns / 2 && duration_ns < limit_of(pace, normal_ns);
}

bool pace_is_freeze(const struct pace *pace, uint64_t silence_ns, bool closing)
{
	uint64_t normal_ns = pace->level.ns;

	if (!pace->added)
		return false;
	if (!normal_ns)
		normal_ns = pace_duration(pace, pace->added - 1);
	return silence_ns >= (closing ? SHUTDOWN_NS : FREEZE_NS) &&
	       silence_ns / FREEZE_FRAMES >= normal_ns;
}

void pace_free(struct pace *pace)
{
	free(pace->durations.items);
}
