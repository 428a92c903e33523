// SPDX-License-Identifier: MIT
#include "record/flight/history.h"

#include <string.h>

/* So that the window's first frame has its start. With HISTORY_CHUNK_NS it is under a second. */
#define SLACK_NS (250 * NS_PER_MS)

static void let_go(struct held_chunk *held)
{
	if (--held->holds)
		return;
	free(held->chunk);
	free(held);
}

static void drop_oldest(struct history *history)
{
	struct held_chunk *held = history->oldest;

	history->oldest = held->next;
	history->bytes -= ktr_chunk_bytes(held->chunk);
	let_go(held);
}

static bool is_digest(const struct held_chunk *held)
{
	return held->chunk->type == KTR_CHUNK_DIGEST;
}

/* The oldest that is no digest, or NULL. */
static const struct ktr_chunk *first_chunk(const struct history *history)
{
	const struct held_chunk *held = history->oldest;

	while (held && is_digest(held))
		held = held->next;
	return held ? held->chunk : NULL;
}

/* A chunk goes together with its digest. */
static void retire_oldest(struct history *history)
{
	bool was_digest;

	do {
		was_digest = is_digest(history->oldest);
		if (was_digest)
			inventory_add(&history->inventory, history->oldest->chunk);
		drop_oldest(history);
	} while (was_digest && history->oldest);
}

static bool in_window(const struct history *history, uint64_t time, uint64_t now_ns)
{
	return time + history->window_ns + SLACK_NS >= now_ns;
}

static void age(struct history *history, uint64_t now_ns)
{
	const struct ktr_chunk *first;

	while ((first = first_chunk(history)) && !in_window(history, first->end_ns, now_ns) &&
	       first->end_ns < history->needed_since_ns)
		retire_oldest(history);
}

void history_add(struct history *history, struct ktr_chunk *chunk)
{
	struct held_chunk *held = xcalloc(1, sizeof(*held));
	const struct ktr_chunk *first;

	age(history, chunk->end_ns);
	while ((first = first_chunk(history)) &&
	       history->bytes + ktr_chunk_bytes(chunk) > history->max_bytes) {
		history->squeezed_ns = first->end_ns;
		retire_oldest(history);
	}
	/* It was allocated for the worst that compression can do. */
	held->chunk = memcpy(xcalloc(1, ktr_chunk_bytes(chunk)), chunk, ktr_chunk_bytes(chunk));
	free(chunk);
	held->holds = 1;
	*(history->oldest ? &history->newest->next : &history->oldest) = held;
	history->newest = held;
	history->bytes += ktr_chunk_bytes(held->chunk);
}

void history_free(struct history *history)
{
	while (history->oldest)
		drop_oldest(history);
	inventory_free(&history->inventory);
}

static void add_to_excerpt(void *context, struct ktr_chunk *chunk)
{
	struct held_chunk *held = xcalloc(1, sizeof(*held));
	struct excerpt *excerpt = context;

	*held = (struct held_chunk){ .chunk = chunk, .holds = 1 };
	*vector_add(&excerpt->chunks) = held;
	excerpt->bytes += ktr_chunk_bytes(chunk);
}

struct excerpt history_excerpt(struct history *history, uint64_t now_ns)
{
	struct excerpt excerpt = { 0 };
	const struct ktr_chunk *first;

	age(history, now_ns);
	first = first_chunk(history);
	if (!first)
		return excerpt;
	inventory_write(&history->inventory, first, add_to_excerpt, &excerpt);
	for (struct held_chunk *held = history->oldest; held; held = held->next) {
		if (is_digest(held))
			continue;
		held->holds++;
		*vector_add(&excerpt.chunks) = held;
		excerpt.bytes += ktr_chunk_bytes(held->chunk);
		excerpt.span_ns = held->chunk->end_ns - first->start_ns;
	}
	excerpt.squeezed = history->squeezed_ns && in_window(history, history->squeezed_ns, now_ns);
	return excerpt;
}

void excerpt_free(struct excerpt *excerpt)
{
	for (size_t i = 0; i < excerpt->chunks.count; i++)
		let_go(excerpt->chunks.items[i]);
	free(excerpt->chunks.items);
}
