// SPDX-License-Identifier: MIT
#include "analysis/blame/segments.h"

struct splitter {
	struct hitch *hitch;
	size_t most;
	struct segment longest[CAUSE_COUNT];
};

static bool extend(struct segment *later, const struct segment *earlier)
{
	if (later->tid != earlier->tid || later->cause != earlier->cause ||
	    later->state != earlier->state || later->depth != earlier->depth)
		return false;
	later->start_ns = earlier->start_ns;
	later->duration_ns += earlier->duration_ns;
	return true;
}

static void add_segment(void *context, const struct path_step *step)
{
	const struct interval *interval = step_end(step);
	struct splitter *splitter = context;
	struct hitch *hitch = splitter->hitch;
	struct segment segment = {
		.start_ns = step->start,
		.duration_ns = step->end - step->start,
		.tid = step->tid,
		.cause = step->cause,
		.state = interval ? interval->state : THREAD_UNKNOWN,
		.depth = step->depth,
	};

	if (segment.duration_ns > splitter->longest[step->cause].duration_ns)
		splitter->longest[step->cause] = segment;
	if (hitch->summed)
		return;
	if (hitch->segments.count &&
	    extend(&hitch->segments.items[hitch->segments.count - 1], &segment))
		return;
	hitch->summed = hitch->segments.count == splitter->most;
	*vector_add(&hitch->segments) = segment;
}

static void sum_segments(const struct splitter *splitter, struct hitch *hitch)
{
	uint64_t time = hitch->frame.start_ns;

	hitch->segments.count = 0;
	for (int cause = 0; cause < CAUSE_COUNT; cause++) {
		struct segment sum = splitter->longest[cause];

		sum.tid = sum.duration_ns ? sum.tid : hitch->frame.tid;
		sum.cause = cause;
		sum.start_ns = time;
		sum.duration_ns = hitch->frame.cause_ns[cause];
		time += sum.duration_ns;
		if (sum.duration_ns)
			*vector_add(&hitch->segments) = sum;
	}
}

void gather_segments(const struct inquiry *inquiry, struct hitch *hitch)
{
	struct splitter splitter = { hitch, inquiry->max_segments };
	struct segment *items;
	size_t count;

	walk(inquiry->timeline, &inquiry->frame->route, inquiry->budget, add_segment, &splitter);
	if (hitch->summed)
		sum_segments(&splitter, hitch);
	count = hitch->segments.count;
	items = xcalloc(count, sizeof(*items));
	for (size_t i = 0; i < count; i++)
		items[i] = hitch->segments.items[hitch->summed ? i : count - 1 - i];
	free(hitch->segments.items);
	hitch->segments.items = items;
	hitch->segments.room = count;
}
