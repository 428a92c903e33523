// SPDX-License-Identifier: MIT
/*
 * Events of one kind from one thread have a "shape", and differ little from one to the next. So
 * an event is its shape's number, its time's advance, and each word's change since the shape's
 * last event. Those go into separate sections, whose repeats zstd then finds cheaply.
 */
#include "trace/writer.h"

#include <stdlib.h>
#include <string.h>

#include "trace/chunk.h"
#include "trace/context.h"
#include "trace/stack_writer.h"

/* A chunk ends when one of these is reached. With them its contents stay under KTR_CHUNK_MAX. */
#define SECTION_BYTES (256U << 10)
#define KEYS_MAX 2048
#define MENTIONED_MAX 32768

/* More than a batch can add to a section. */
#define BATCH_BYTES (KTR_BATCH * sizeof(struct ktr_entry))

#define LEVEL_NORMAL 1
#define LEVEL_HURRIED (-4)

#define RECENT_BITS 9

#define HEADER_WORDS (sizeof(struct katra_record) / 8)

/* What an event of a shape means to the context. */
enum role {
	ROLE_NONE,
	ROLE_BEGIN,
	ROLE_END,
	ROLE_PEER, /* its payload starts with another thread's id */
	ROLE_TASK,
	ROLE_LOSS,
	ROLE_STACK,
	ROLE_NO_EVENT, /* it only informs the context */
};

struct shape {
	uint64_t header; /* first word and tid */
	uint32_t origin;
	uint32_t number;
	struct context_thread *thread;
	uint64_t key_words;
	uint16_t cpu;
	uint8_t words;
	uint8_t role;
	uint64_t last[];
};

/* What every event moves on. A batch works on a copy, which the compiler keeps in registers. */
struct cursor {
	uint8_t *control, *times, *values; /* where each section's next byte goes */
	uint64_t time;
	uint32_t events;
};

struct ktr_writer {
	struct cursor at;
	uint64_t deadline; /* the chunk in hand takes only earlier events; 0 once it is full */
	uint64_t span_limit;
	struct shape *recent[1 << RECENT_BITS]; /* spares most events the map */
	struct map shapes[KTR_FROM_RECORDER + 1];
	uint32_t nr_shapes;
	struct ktr_chunk header;
	byte_vector sections[KTR_SECTIONS];
	struct context context;
	struct stack_writer stacks;
	uint64_t realtime_offset;
	int level;
	ZSTD_CCtx *zstd;
	ktr_sink *sink;
	void *sink_context;
};

static void reset_chunk(struct ktr_writer *writer)
{
	for (size_t i = 0; i < KTR_SECTIONS; i++)
		writer->sections[i].count = 0;
	for (size_t i = 0; i < ARRAY_SIZE(writer->shapes); i++)
		map_clear(&writer->shapes[i], free);
	memset(writer->recent, 0, sizeof(writer->recent));
	writer->at.control = writer->sections[KTR_CONTROL].items;
	writer->at.times = writer->sections[KTR_TIMES].items;
	writer->at.values = writer->sections[KTR_VALUES].items;
	writer->at.events = 0;
	writer->header = (struct ktr_chunk){ .type = KTR_CHUNK_EVENTS };
	writer->nr_shapes = 0;
	writer->deadline = KTR_TIME_MAX;
}

struct ktr_writer *ktr_writer_new(ktr_sink *sink, void *context)
{
	struct ktr_writer *writer = xcalloc(1, sizeof(*writer));

	writer->sink = sink;
	writer->sink_context = context;
	writer->level = LEVEL_NORMAL;
	writer->span_limit = KTR_TIME_MAX;
	writer->zstd = ZSTD_createCCtx();
	if (!writer->zstd)
		out_of_memory();
	context_init(&writer->context);
	stack_writer_init(&writer->stacks);
	for (size_t i = KTR_CONTROL; i < KTR_SECTIONS; i++)
		vector_reserve(&writer->sections[i], SECTION_BYTES + BATCH_BYTES);
	reset_chunk(writer);
	return writer;
}

void ktr_writer_free(struct ktr_writer *writer)
{
	ktr_writer_seal(writer);
	reset_chunk(writer);
	for (size_t i = 0; i < KTR_SECTIONS; i++)
		free(writer->sections[i].items);
	context_free(&writer->context);
	stack_writer_free(&writer->stacks);
	ZSTD_freeCCtx(writer->zstd);
	free(writer);
}

void ktr_writer_seal(struct ktr_writer *writer)
{
	byte_vector *sections = writer->sections;
	uint32_t sizes[KTR_SECTIONS];
	struct iovec parts[2 + KTR_SECTIONS] = { { sizes, sizeof(sizes) } };
	byte_vector stacks = { 0 };

	if (!writer->at.events)
		return;
	context_end_chunk(&writer->context, sections);
	sections[KTR_CONTROL].count = writer->at.control - sections[KTR_CONTROL].items;
	sections[KTR_TIMES].count = writer->at.times - sections[KTR_TIMES].items;
	sections[KTR_VALUES].count = writer->at.values - sections[KTR_VALUES].items;
	for (size_t i = 0; i < KTR_SECTIONS; i++) {
		sizes[i] = sections[i].count;
		parts[1 + i] = (struct iovec){ sections[i].items, sections[i].count };
	}
	stack_writer_end_chunk(&writer->stacks, &stacks);
	parts[1 + KTR_SECTIONS] = (struct iovec){ stacks.items, stacks.count };
	writer->header.events = writer->at.events;
	writer->header.end_ns = writer->at.time;
	writer->header.realtime_ns = writer->header.start_ns + writer->realtime_offset;
	writer->sink(writer->sink_context,
		     ktr_chunk_new(writer->zstd, writer->level, &writer->header, parts,
				   ARRAY_SIZE(parts) - !stacks.count));
	free(stacks.items);
	reset_chunk(writer);
}

static enum role role_of(uint32_t word, unsigned int origin)
{
	unsigned int kind = KATRA_WORD_KIND(word), payload = KATRA_WORD_PAYLOAD(word);
	bool has_span = KATRA_WORD_FLAGS(word) & KATRA_HAS_SPAN;

	if (kind == KATRA_KIND_STRING && payload == KATRA_PAYLOAD_STRING)
		return ROLE_NO_EVENT;
	if (kind == KATRA_KIND_TASK_NAME && payload == KATRA_PAYLOAD_TASK &&
	    origin == KTR_FROM_USER)
		return ROLE_NO_EVENT;
	if (ktr_is_task_event(origin, kind, payload))
		return ROLE_TASK;
	if (kind == KATRA_KIND_LOST && payload == KATRA_PAYLOAD_LOSS && origin == KTR_FROM_RECORDER)
		return ROLE_LOSS;
	if (ktr_has_stack(kind, payload))
		return ROLE_STACK;
	if (payload == KATRA_PAYLOAD_SWITCH || payload == KATRA_PAYLOAD_WAKEUP)
		return ROLE_PEER;
	if (has_span && KATRA_WORD_PHASE(word) == KATRA_PHASE_BEGIN)
		return ROLE_BEGIN;
	if (has_span && KATRA_WORD_PHASE(word) == KATRA_PHASE_END)
		return ROLE_END;
	return ROLE_NONE;
}

static void inform_context(struct ktr_writer *writer, const struct ktr_entry *entry)
{
	struct ktr_event event = ktr_entry_event(entry);
	const struct katra_string_payload *string = &event.payload->as_string;
	struct ktr_thread thread;

	if (event.payload_type == KATRA_PAYLOAD_TASK) {
		thread = ktr_thread_of(event.tid, &event.payload->as_task);
		if (thread.pid)
			context_set_thread(&writer->context, &thread);
		else
			context_rename_thread(&writer->context, &thread, event.span ?: event.tid);
	} else if (sizeof(*string) + string->length <= event.payload_size) {
		string_table_add(&writer->context.strings, string->key, string->total,
				 string->offset, (const char *)(string + 1), string->length);
	}
}

/* Returns NULL for a record that is no event. */
static struct shape *add_shape(struct ktr_writer *writer, const struct ktr_entry *entry,
			       uint64_t time)
{
	const union ktr_record *record = &entry->record;
	unsigned int origin = entry->source >> 16;
	uint32_t word = record->header.word, stored[] = { word, record->header.tid, origin };
	size_t words = KATRA_WORD_SIZE(word) / 8 - HEADER_WORDS;
	enum role role = role_of(word, origin);
	struct shape *shape;

	if (role == ROLE_NO_EVENT) {
		inform_context(writer, entry);
		return NULL;
	}
	if (!writer->nr_shapes) {
		writer->header.start_ns = time;
		writer->at.time = time;
		writer->deadline = time + writer->span_limit + 1;
		context_start_chunk(&writer->context, writer->sections);
	}
	shape = xcalloc(1, sizeof(*shape) + 8 * words);
	shape->header = record->words[0];
	shape->origin = origin;
	shape->thread = context_mention_thread(&writer->context, record->header.tid);
	shape->key_words = role == ROLE_STACK ? 0 : context_key_words(word);
	shape->number = writer->nr_shapes++;
	shape->words = words;
	shape->role = role;
	map_put(&writer->shapes[origin], record->words[0], shape);
	bytes_append(&writer->sections[KTR_SHAPES], stored, sizeof(stored));
	if (writer->nr_shapes == KTR_SHAPES_MAX)
		writer->deadline = 0;
	return shape;
}

static inline struct shape **recent_shape(struct ktr_writer *writer, const struct ktr_entry *entry)
{
	return &writer->recent[entry->record.words[0] * 0x9e3779b97f4a7c15ULL >>
			       (64 - RECENT_BITS)];
}

/* Also ends the chunk if the record may not go into it. Returns NULL for one that is no event. */
static NOINLINE struct shape *find_shape(struct ktr_writer *writer, const struct ktr_entry *entry,
					 uint64_t time)
{
	unsigned int origin = entry->source >> 16;
	struct shape *shape;

	if (time >= writer->deadline)
		ktr_writer_seal(writer);
	shape = map_get(&writer->shapes[origin], entry->record.words[0]) ?:
			add_shape(writer, entry, time);
	if (shape)
		*recent_shape(writer, entry) = shape;
	return shape;
}

static NOINLINE void mention_key(struct ktr_writer *writer, uint64_t key)
{
	context_mention_key(&writer->context, key);
	if (writer->context.keys.count >= KEYS_MAX)
		writer->deadline = 0;
}

static NOINLINE void play_role(struct ktr_writer *writer, const struct shape *shape,
			       const struct ktr_entry *entry)
{
	const union ktr_record *record = &entry->record;
	const uint64_t *body = record->words + HEADER_WORDS;
	size_t payload = KATRA_OPTIONAL_SIZE(KATRA_WORD_FLAGS(record->header.word)) / 8;
	struct ktr_event event;

	switch (shape->role) {
	case ROLE_PEER:
		if ((uint32_t)body[payload] != (uint32_t)shape->last[payload]) {
			context_mention_thread(&writer->context, (uint32_t)body[payload]);
			if (writer->context.mentioned.count >= MENTIONED_MAX)
				writer->deadline = 0;
		}
		break;
	case ROLE_TASK:
		event = ktr_entry_event(entry);
		context_task_event(&writer->context, &event);
		break;
	case ROLE_LOSS:
		writer->header.lost += body[payload];
		break;
	case ROLE_STACK:
		if (!stack_writer_mention(&writer->stacks, body[payload]))
			writer->deadline = 0;
		break;
	}
}

/* Call it before the shape's last words become this record's. */
static inline void follow_context(struct ktr_writer *writer, const struct shape *shape,
				  const struct ktr_entry *entry)
{
	const uint64_t *body = entry->record.words + HEADER_WORDS;

	if (shape->role == ROLE_BEGIN)
		context_begin_span(&writer->context, shape->thread, entry->source, &entry->record);
	else if (shape->role == ROLE_END)
		context_end_span(&writer->context, shape->thread, body[0]);
	else if (shape->role)
		play_role(writer, shape, entry);
	for (uint64_t keys = shape->key_words; keys; keys &= keys - 1) {
		size_t i = __builtin_ctzll(keys);

		if (unlikely(body[i] != shape->last[i]))
			mention_key(writer, body[i]);
	}
}

static inline uint8_t *put_varint(uint8_t *at, uint64_t value)
{
	for (; unlikely(value >= 0x80); value >>= 7)
		*at++ = value | 0x80;
	*at++ = value;
	return at;
}

/* Returns the change's length. All 8 bytes are stored, so that nothing branches on that. */
static inline size_t put_change(struct cursor *at, uint64_t *last, uint64_t value)
{
	int64_t change = (int64_t)(value - *last);
	uint64_t zigzag = (uint64_t)change << 1 ^ (uint64_t)(change >> 63);
	size_t length;

	if (!change)
		return 0;
	length = (size_t)(63 ^ __builtin_clzll(zigzag)) / 8 + 1;
	*last = value;
	memcpy(at->values, &zigzag, sizeof(zigzag));
	at->values += length;
	return length;
}

static inline void put_changes(struct cursor *at, uint64_t *last, const uint64_t *body,
			       size_t words)
{
#pragma GCC unroll 3
	for (size_t i = 0; i + 1 < words; i += 2) {
		size_t low = put_change(at, &last[i], body[i]);

		*at->control++ = low | put_change(at, &last[i + 1], body[i + 1]) << 4;
	}
	if (words % 2)
		*at->control++ = put_change(at, &last[words - 1], body[words - 1]);
}

static inline void encode(struct cursor *at, struct shape *shape, const struct ktr_entry *entry,
			  uint64_t time)
{
	const uint64_t *body = entry->record.words + HEADER_WORDS;
	uint16_t cpu = (uint16_t)entry->source;
	size_t words = shape->words;

	if (likely(cpu == shape->cpu)) {
		at->control = put_varint(at->control, shape->number * 2ULL);
	} else {
		at->control = put_varint(put_varint(at->control, shape->number * 2ULL + 1), cpu);
		shape->cpu = cpu;
	}
	at->times = put_varint(at->times, time - at->time);
	at->time = time;
	at->events++;
	/* The commonest sizes get code without a loop: switches, and spans with large payloads. */
	if (words == 6)
		put_changes(at, shape->last, body, 6);
	else if (words == 2)
		put_changes(at, shape->last, body, 2);
	else
		put_changes(at, shape->last, body, words);
}

static bool sections_full(const struct ktr_writer *writer)
{
	return writer->at.control >= writer->sections[KTR_CONTROL].items + SECTION_BYTES ||
	       writer->at.times >= writer->sections[KTR_TIMES].items + SECTION_BYTES ||
	       writer->at.values >= writer->sections[KTR_VALUES].items + SECTION_BYTES;
}

void ktr_write_batch(struct ktr_writer *writer, const struct ktr_entry *entries, size_t count)
{
	struct cursor at = writer->at;

	for (const struct ktr_entry *entry = entries; entry < entries + count; entry++) {
		uint64_t time = MIN(MAX(entry->record.header.time, at.time), KTR_TIME_MAX - 1);
		struct shape *shape = *recent_shape(writer, entry);

		if (unlikely(!shape || shape->header != entry->record.words[0] ||
			     shape->origin != entry->source >> 16 || time >= writer->deadline)) {
			writer->at = at;
			shape = find_shape(writer, entry, time);
			at = writer->at;
			if (!shape)
				continue;
		}
		follow_context(writer, shape, entry);
		encode(&at, shape, entry, time);
	}
	writer->at = at;
	if (!writer->deadline || sections_full(writer))
		ktr_writer_seal(writer);
}

void ktr_write_event(struct ktr_writer *writer, const struct ktr_event *event)
{
	struct ktr_entry entry = { .source = KTR_SOURCE(event->cpu, event->origin) };

	ktr_event_pack(event, &entry.record);
	ktr_write_batch(writer, &entry, 1);
}

void ktr_write_string(struct ktr_writer *writer, uint64_t key, const char *text)
{
	size_t length = strnlen(text, KATRA_STRING_MAX);

	string_table_add(&writer->context.strings, key, length, 0, text, length);
}

uint64_t ktr_write_module(struct ktr_writer *writer, const char *path, const char *id,
			  enum ktr_module_type type)
{
	const struct symbol_module *module =
		symbols_module(&writer->stacks.modules,
			       &(struct ktr_module){ .path = path, .id = id, .type = type });

	return module ? module->key : 0;
}

uint64_t ktr_write_stack(struct ktr_writer *writer, const struct ktr_address *innermost_first,
			 size_t count, bool whole)
{
	return stack_writer_add(&writer->stacks, innermost_first, count, whole);
}

void ktr_writer_collect(struct ktr_writer *writer, struct ktr_symbols *symbols)
{
	writer->stacks.collector = symbols;
}

void ktr_write_thread(struct ktr_writer *writer, const struct ktr_thread *thread)
{
	context_set_thread(&writer->context, thread);
}

void ktr_write_open_span(struct ktr_writer *writer, const struct ktr_event *begin)
{
	union ktr_record record = { 0 };

	ktr_event_pack(begin, &record);
	if (role_of(record.header.word, begin->origin) == ROLE_BEGIN)
		context_begin_span(&writer->context,
				   context_mention_thread(&writer->context, begin->tid),
				   KTR_SOURCE(begin->cpu, begin->origin), &record);
}

void ktr_writer_set_clock(struct ktr_writer *writer, uint64_t monotonic_ns, uint64_t realtime_ns)
{
	writer->realtime_offset = realtime_ns - monotonic_ns;
}

void ktr_writer_on_thread(struct ktr_writer *writer, void (*refresh)(struct ktr_thread *thread))
{
	writer->context.refresh = refresh;
}

const struct ktr_thread *ktr_writer_thread(const struct ktr_writer *writer, uint32_t tid)
{
	const struct context_thread *thread = map_get(&writer->context.threads, tid);

	return thread ? &thread->now : NULL;
}

void ktr_writer_limit_span(struct ktr_writer *writer, uint64_t span_ns)
{
	writer->span_limit = span_ns;
}

void ktr_writer_hurry(struct ktr_writer *writer, bool hurry)
{
	writer->level = hurry ? LEVEL_HURRIED : LEVEL_NORMAL;
}
