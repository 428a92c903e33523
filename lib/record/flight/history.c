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

static void retire_oldest(struct history *history)
{
	inventory_add(&history->inventory, history->oldest->chunk);
	drop_oldest(history);
}

static bool in_window(const struct history *history, uint64_t time, uint64_t now_ns)
{
	return time + history->window_ns + SLACK_NS >= now_ns;
}

static void age(struct history *history, uint64_t now_ns)
{
	while (history->oldest && !in_window(history, history->oldest->chunk->end_ns, now_ns) &&
	       history->oldest->chunk->end_ns < history->needed_since_ns)
		retire_oldest(history);
}

void history_add(struct history *history, struct ktr_chunk *chunk)
{
	struct held_chunk *held = xcalloc(1, sizeof(*held));

	age(history, chunk->end_ns);
	while (history->oldest && history->bytes + ktr_chunk_bytes(chunk) > history->max_bytes) {
		history->squeezed_ns = history->oldest->chunk->end_ns;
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

	age(history, now_ns);
	if (history->oldest)
		inventory_write(&history->inventory, history->oldest->chunk, add_to_excerpt,
				&excerpt);
	for (struct held_chunk *held = history->oldest; held; held = held->next) {
		held->holds++;
		*vector_add(&excerpt.chunks) = held;
	}
	excerpt.bytes += history->bytes;
	excerpt.squeezed = history->squeezed_ns && in_window(history, history->squeezed_ns, now_ns);
	if (history->oldest)
		excerpt.span_ns = history->newest->chunk->end_ns - history->oldest->chunk->start_ns;
	return excerpt;
}

void excerpt_free(struct excerpt *excerpt)
{
	for (size_t i = 0; i < excerpt->chunks.count; i++)
		let_go(excerpt->chunks.items[i]);
	free(excerpt->chunks.items);
}
