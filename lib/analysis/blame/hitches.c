// SPDX-License-Identifier: MIT
#include "analysis/blame/hitches.h"

#include <string.h>

#define DETAILED_BYTES (32U << 20)
#define KEPT_BYTES (64U << 20)
#define SEGMENTS_MAX 4096

static size_t size_of_text(const char *text)
{
	return text ? strlen(text) + 2 * sizeof(size_t) : 0;
}

static size_t size_of(const struct hitch *hitch)
{
	size_t size = 2 * sizeof(*hitch) + strlen(hitch->detail) + strlen(hitch->culprit) +
		      hitch->chain.room * sizeof(struct link) +
		      hitch->segments.room * sizeof(struct segment);

	for (size_t i = 0; i < hitch->chain.count; i++)
		size += strlen(hitch->chain.items[i].text);
	for (size_t i = 0; i < hitch->code.stack.count; i++) {
		const struct code_frame *frame = &hitch->code.stack.items[i];

		size += 2 * sizeof(*frame) + size_of_text(frame->function) +
			size_of_text(frame->module) + size_of_text(frame->file);
	}
	return size;
}

size_t hitches_segment_limit(const struct hitch_store *store)
{
	return store->bytes < DETAILED_BYTES ? SEGMENTS_MAX : CAUSE_COUNT;
}

static int by_start(const void *left, const void *right)
{
	const struct frame *a = left, *b = right;

	return ORDER(a->start_ns, b->start_ns) ?: ORDER(a->swapchain, b->swapchain);
}

static int by_loss(const void *left, const void *right)
{
	const struct hitch *a = left, *b = right;

	return ORDER(b->lost_ns, a->lost_ns) ?: by_start(a, b);
}

static void drop_mildest(struct hitch_store *store)
{
	struct analysis *analysis = store->analysis;

	vector_sort(&analysis->hitches, by_loss);
	while (analysis->hitches.count > 1 && store->bytes > KEPT_BYTES / 4 * 3) {
		struct hitch *hitch = &analysis->hitches.items[--analysis->hitches.count];

		store->bytes -= size_of(hitch);
		store->least_kept_ns = add_capped(hitch->lost_ns, 1);
		hitch_free(hitch);
	}
}

void tally_add(struct tally *tally, const struct hitch *hitch)
{
	struct rank *rank = NULL;

	for (size_t i = 0; i < tally->ranking.count; i++)
		if (tally->ranking.items[i].cause == hitch->cause)
			rank = &tally->ranking.items[i];
	if (!rank) {
		rank = vector_add(&tally->ranking);
		*rank = (struct rank){ hitch->cause };
	}
	tally->hitch_count++;
	tally->lost_ns = add_capped(tally->lost_ns, hitch->lost_ns);
	rank->hitches++;
	rank->unsure += hitch->certainty != CERTAINTY_CERTAIN;
	rank->lost_ns = add_capped(rank->lost_ns, hitch->lost_ns);
	if (frame_felt_ns(&hitch->frame) > rank->worst_ns) {
		rank->worst_ns = frame_felt_ns(&hitch->frame);
		rank->advice = hitch->advice;
		free(rank->culprit);
		rank->culprit = xstrdup(hitch->culprit);
		free(rank->function);
		rank->function = hitch->code.function ? xstrdup(hitch->code.function) : NULL;
	}
}

void hitches_add(struct hitch_store *store, struct hitch *hitch)
{
	struct analysis *analysis = store->analysis;

	tally_add(&analysis->all, hitch);
	tally_add(&analysis->phases[hitch->frame.phase], hitch);
	if (hitch->lost_ns < store->least_kept_ns) {
		hitch_free(hitch);
		return;
	}
	hitch_drop_drawings(hitch);
	*vector_add(&analysis->hitches) = *hitch;
	store->bytes += size_of(hitch);
	if (store->bytes > KEPT_BYTES)
		drop_mildest(store);
}

static int by_rank(const void *left, const void *right)
{
	const struct rank *a = left, *b = right;

	return ORDER(b->lost_ns, a->lost_ns) ?: ORDER(a->cause, b->cause);
}

void tally_sort(struct tally *tally)
{
	vector_sort(&tally->ranking, by_rank);
}

void hitches_finish(struct hitch_store *store)
{
	struct analysis *analysis = store->analysis;

	tally_sort(&analysis->all);
	for (int phase = 0; phase < PHASE_COUNT; phase++)
		tally_sort(&analysis->phases[phase]);
	vector_sort(&analysis->hitches, by_start);
}
