// SPDX-License-Identifier: MIT
#include "analysis/frames/typical.h"

#include <stdio.h>
#include <string.h>

/* A prime, so that work which recurs every few frames is met in proportion. */
#define WALK_EVERY 13
#define SUMS_MAX 1024

/* A smaller part is not listed. */
#define NOTABLE(frame_ns) ((frame_ns) / 25)

struct sum {
	enum cause cause;
	uint32_t tid;
	struct scope call;
	uint64_t zone;
	uint64_t ns;
};

static void add_step(void *context, const struct path_step *step)
{
	const struct interval *interval = step_blamed(step);
	struct sum found = { step->cause, step->tid }, *sum;
	struct typical *typical = context;
	uint64_t key;

	if (interval)
		found = (struct sum){ step->cause, interval->tid,
				      interval->owner.role ? interval->owner : interval->call,
				      interval->zone };
	if (step->cause == CAUSE_PREEMPTED)
		found = (struct sum){ step->cause, found.tid };
	key = process_key(found.tid, scope_name_key(&found.call) ^ found.zone) * 31 + found.cause;
	sum = map_get(&typical->parts, key);
	if (!sum && typical->parts.count < SUMS_MAX) {
		sum = map_get_or_add(&typical->parts, key, sizeof(*sum));
		*sum = found;
	}
	if (sum)
		sum->ns = add_capped(sum->ns, step->end - step->start);
}

void typical_add(struct typical *typical, const struct timeline *timeline, uint64_t *budget,
		 const struct walked_frame *frame)
{
	if (typical->offered++ % WALK_EVERY != CONTEXT_FRAMES / 3)
		return;
	typical->frames++;
	walk(timeline, &frame->route, budget, add_step, typical);
}

static struct part part_of(const struct sum *sum, const struct timeline *timeline)
{
	const struct ktr_thread *thread = dictionary_thread(timeline->dictionary, sum->tid);
	const char *zone = sum->zone ? dictionary_text(timeline->dictionary, sum->zone) : NULL;
	struct call_words words = scope_words(&sum->call);
	struct part part = { sum->cause, .tid = sum->tid, .ns = sum->ns };

	if (thread)
		memcpy(part.thread, thread->name, sizeof(part.thread) - 1);
	if (sum->call.role)
		snprintf(part.place, sizeof(part.place), "%s%.*s%s", words.before, PLACE_BYTES / 2,
			 scope_name(timeline->dictionary, &sum->call), words.after);
	else if (zone)
		snprintf(part.place, sizeof(part.place), "zone: %.*s", PLACE_BYTES / 2, zone);
	return part;
}

static int compare_names(const struct part *a, const struct part *b)
{
	return ORDER(a->cause, b->cause)	    ?:
		       strcmp(a->thread, b->thread) ?:
						      strcmp(a->place, b->place);
}

static int by_name(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	return compare_names(a, b) ?: ORDER(a->tid, b->tid);
}

static int by_time(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	return ORDER(b->ns, a->ns) ?: by_name(a, b);
}

/* The threads of a pool share a name, and take turns on the path. */
static size_t merge_namesakes(struct part *parts, size_t count)
{
	size_t merged = 0;

	qsort(parts, count, sizeof(*parts), by_name);
	for (size_t i = 0; i < count; i++) {
		if (merged && !compare_names(&parts[merged - 1], &parts[i]))
			parts[merged - 1].ns = add_capped(parts[merged - 1].ns, parts[i].ns);
		else
			parts[merged++] = parts[i];
	}
	return merged;
}

void typical_finish(struct typical *typical, const struct timeline *timeline,
		    struct swapchain *swapchain)
{
	struct part *parts = xcalloc(typical->parts.count, sizeof(*parts));
	uint64_t total = 0;
	size_t count = 0;

	map_for_each(&typical->parts, slot) {
		parts[count] = part_of(slot->value, timeline);
		total = add_capped(total, parts[count++].ns);
	}
	count = merge_namesakes(parts, count);
	qsort(parts, count, sizeof(*parts), by_time);
	for (size_t i = 0; i < MIN(count, PARTS_MAX) && parts[i].ns >= NOTABLE(total); i++) {
		parts[i].share = (double)parts[i].ns / (double)total;
		parts[i].ns /= typical->frames;
		swapchain->parts[swapchain->part_count++] = parts[i];
	}
	free(parts);
	map_clear(&typical->parts, free);
}
