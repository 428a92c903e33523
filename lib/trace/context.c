// SPDX-License-Identifier: MIT
#include "trace/context.h"

#include <stdlib.h>
#include <string.h>

#include "trace/names.h"

#define STRING_BUDGET (8U << 20)
#define THREADS_MAX 65536
#define THREAD_SPANS_MAX 32

void context_init(struct context *context)
{
	*context = (struct context){ .chunk = 1, .strings.budget = STRING_BUDGET };
}

static void free_thread(void *value)
{
	struct context_thread *thread = value;

	free(thread->spans.items);
	free(thread);
}

void context_free(struct context *context)
{
	string_table_clear(&context->strings);
	map_clear(&context->threads, free_thread);
	map_clear(&context->keys, NULL);
	free(context->mentioned.items);
	free(context->spanning.items);
}

static struct context_thread *get_thread(struct context *context, uint32_t tid)
{
	struct context_thread *thread = map_get(&context->threads, tid);

	if (!thread) {
		thread = xcalloc(1, sizeof(*thread));
		thread->now.tid = tid;
		thread->chunk = context->chunk - 1;
		map_put(&context->threads, tid, thread);
	}
	return thread;
}

struct context_thread *context_mention_thread(struct context *context, uint32_t tid)
{
	struct context_thread *thread = get_thread(context, tid);

	if (thread->chunk != context->chunk) {
		thread->chunk = context->chunk;
		thread->in_chunk = thread->now;
		*vector_add(&context->mentioned) = thread;
	}
	return thread;
}

void context_mention_key(struct context *context, uint64_t key)
{
	if (key)
		map_put(&context->keys, key, context);
}

uint64_t context_key_words(uint32_t word)
{
	unsigned int start = KATRA_OPTIONAL_SIZE(KATRA_WORD_FLAGS(word));
	const struct ktr_field *fields;
	size_t count = ktr_payload_fields(KATRA_WORD_PAYLOAD(word), &fields);
	uint64_t words = 0;

	for (size_t i = 0; i < count; i++)
		if (fields[i].format == KTR_FORMAT_KEY)
			words |= 1ULL << (start + fields[i].offset) / 8;
	return words;
}

static void drop_spans(struct context *context, struct context_thread *thread)
{
	context->open_spans -= thread->spans.count;
	thread->spans.count = 0;
}

void context_task_event(struct context *context, const struct ktr_event *event)
{
	struct context_thread *thread = context_mention_thread(context, event->tid);

	thread->now = ktr_thread_of(event->tid, &event->payload->as_task);
	thread->from_kernel = !(thread->now.flags & KATRA_TASK_POLLED);
	if (!thread->in_chunk.pid)
		thread->in_chunk = thread->now;
	if (event->kind != KATRA_KIND_TASK_NAME)
		drop_spans(context, thread);
}

void context_set_thread(struct context *context, const struct ktr_thread *known)
{
	struct context_thread *thread = get_thread(context, known->tid);

	if (thread->from_kernel)
		return;
	if (thread->now.pid && thread->now.pid != known->pid)
		drop_spans(context, thread);
	thread->now = *known;
	thread->in_chunk = *known;
}

void context_rename_thread(struct context *context, const struct ktr_thread *namer, uint32_t tid)
{
	const struct context_thread *by = map_get(&context->threads, namer->tid);
	struct context_thread *thread = map_get(&context->threads, tid);

	if (!by || !thread || thread->from_kernel || thread->now.pid != by->now.pid)
		return;
	memcpy(thread->now.name, namer->name, sizeof(namer->name));
	thread->in_chunk = thread->now;
}

static void remove_span(struct context *context, struct context_thread *thread, size_t index)
{
	struct open_span *at = &thread->spans.items[index];

	context->open_spans--;
	if (--thread->spans.count > index)
		memmove(at, at + 1, (thread->spans.count - index) * sizeof(*at));
}

/* So many spans are open only if some never end: those with the oldest outer span go. */
static void drop_stalest_spans(struct context *context)
{
	struct context_thread *stalest = NULL;

	for (size_t i = 0; i < context->spanning.count; i++) {
		struct context_thread *thread = context->spanning.items[i];

		if (thread->spans.count && (!stalest || thread->spans.items[0].words[1] <
								stalest->spans.items[0].words[1]))
			stalest = thread;
	}
	if (stalest)
		drop_spans(context, stalest);
}

void context_make_room(struct context *context, struct context_thread *thread)
{
	if (thread->spans.count == THREAD_SPANS_MAX)
		remove_span(context, thread, 0);
	if (context->open_spans == KTR_OPEN_SPANS_MAX)
		drop_stalest_spans(context);
	if (!thread->listed) {
		thread->listed = true;
		*vector_add(&context->spanning) = thread;
	}
	/* Rooms are powers of two, so a thread that is at its limit comes here again. */
	vector_reserve(&thread->spans, thread->spans.count + 1);
}

static bool end_own_span(struct context *context, struct context_thread *thread, uint64_t span)
{
	for (size_t i = thread->spans.count; i--;) {
		if (thread->spans.items[i].words[SPAN_WORD] == span) {
			remove_span(context, thread, i);
			return true;
		}
	}
	return false;
}

void context_end_outer_span(struct context *context, struct context_thread *thread, uint64_t span)
{
	if (end_own_span(context, thread, span))
		return;
	for (size_t i = 0; span && i < context->spanning.count; i++) {
		struct context_thread *other = context->spanning.items[i];

		if (other->now.pid == thread->now.pid && end_own_span(context, other, span))
			return;
	}
}

static void write_open_span(struct context *context, const struct open_span *span, byte_vector *out)
{
	uint32_t word = (uint32_t)span->words[0];

	bytes_append(out, span, sizeof(span->source) + KATRA_WORD_SIZE(word));
	for (uint64_t keys = context_key_words(word); keys; keys &= keys - 1)
		context_mention_key(context, span->words[2 + __builtin_ctzll(keys)]);
}

void context_start_chunk(struct context *context, byte_vector *sections)
{
	size_t kept = 0;

	for (size_t i = 0; i < context->spanning.count; i++) {
		struct context_thread *thread = context->spanning.items[i];

		thread->listed = thread->spans.count;
		if (!thread->listed)
			continue;
		context->spanning.items[kept++] = thread;
		context_mention_thread(context, thread->now.tid);
		for (size_t j = 0; j < thread->spans.count; j++)
			write_open_span(context, &thread->spans.items[j],
					&sections[KTR_OPEN_SPANS]);
	}
	context->spanning.count = kept;
}

/* Forgets the threads that were last mentioned in the older half of the table's history. */
static void forget_threads(struct context *context)
{
	uint64_t oldest = context->chunk;
	struct map kept = { 0 };

	map_for_each(&context->threads, slot)
		oldest = MIN(oldest, ((struct context_thread *)slot->value)->chunk);
	map_for_each(&context->threads, slot) {
		struct context_thread *thread = slot->value;

		if (thread->listed || thread->chunk > oldest + (context->chunk - oldest) / 2)
			map_put(&kept, slot->key, thread);
		else
			free_thread(thread);
	}
	map_clear(&context->threads, NULL);
	context->threads = kept;
}

/*
 * Sorted, so that the same events always give the same file. The module sends a path a little after
 * the fault that mentions it, so a text that is missing gets one more chance, in the next chunk.
 */
static void write_strings(struct context *context, byte_vector *out)
{
	uint64_t *keys = map_sorted_keys(&context->keys);
	struct map missing = { 0 };

	for (size_t i = 0; i < context->keys.count; i++) {
		const char *text = string_table_get(&context->strings, keys[i]);
		uint16_t length = text ? strlen(text) : 0;

		if (!text && map_get(&context->keys, keys[i]) == context)
			map_put(&missing, keys[i], &context->strings);
		if (!text)
			continue;
		bytes_append(out, &keys[i], sizeof(keys[i]));
		bytes_append(out, &length, sizeof(length));
		bytes_append(out, text, length);
	}
	free(keys);
	map_clear(&context->keys, NULL);
	context->keys = missing;
}

void context_end_chunk(struct context *context, byte_vector *sections)
{
	write_strings(context, &sections[KTR_STRINGS]);
	for (size_t i = 0; i < context->mentioned.count; i++) {
		struct context_thread *thread = context->mentioned.items[i];

		if (!thread->now.pid)
			continue;
		if (context->refresh && !thread->from_kernel) {
			context->refresh(&thread->now);
			thread->in_chunk = thread->now;
		}
		bytes_append(&sections[KTR_THREADS], &thread->in_chunk, sizeof(thread->in_chunk));
	}
	context->mentioned.count = 0;
	if (context->threads.count > THREADS_MAX)
		forget_threads(context);
	context->chunk++;
}
