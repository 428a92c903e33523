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

/* More than a batch can add to a section. So is what a run can add, which takes half as much. */
#define BATCH_BYTES (KTR_BATCH * sizeof(struct ktr_entry))
#define RUN_BYTES (BATCH_BYTES / 2)
#define RUN_AHEAD 2048

#define LEVEL_NORMAL 1
#define LEVEL_QUICK (-5) /* half the work, for a quarter more bytes */

#define RECENT_BITS 12
#define PEERS_KEPT 256

/* The words whose nibbles fit into one number. Every key and peer is among them. */
#define GROUP_WORDS 16

#define HEADER_WORDS (sizeof(struct katra_record) / 8)

/* What an event of a shape means to the context. */
enum role {
	ROLE_NONE,
	ROLE_BEGIN,
	ROLE_END,
	ROLE_PEER, /* its payload starts with another thread's id */
	/* From here on, a role needs the whole record. */
	ROLE_TASK,
	ROLE_LOSS,
	ROLE_STACK,
	ROLE_NO_EVENT, /* it only informs the context */
};

struct shape {
	uint64_t header; /* first word and tid */
	uint32_t source; /* of its last event */
	uint32_t number; /* the varint of twice its index */
	struct context_thread *thread;
	uint64_t key_words;
	uint64_t mentions; /* the nibbles of its keys, and of its peer */
	uint32_t size; /* of a record */
	uint8_t number_bytes;
	uint8_t words;
	uint8_t role;
	uint8_t peer_word;
	uint64_t last[]; /* at least SPAN_USUAL_WORDS */
};

/* Where each section's next byte goes. A run works on a copy, which stays in registers. */
struct cursor {
	uint8_t *control, *times, *values;
};

struct ktr_writer {
	struct cursor at;
	uint64_t time;
	uint32_t events;
	uint64_t deadline; /* the chunk in hand takes only earlier events; 0 once it is full */
	uint64_t span_limit;
	struct map shapes[KTR_FROM_RECORDER + 1];
	uint32_t nr_shapes;
	struct ktr_chunk header;
	byte_vector sections[KTR_SECTIONS];
	struct context context;
	struct stack_writer stacks;
	uint64_t realtime_offset;
	bool hurried;
	struct ktr_writer *digest;
	bool digested[KATRA_KIND_PAD]; /* by kind */
	enum ktr_chunk_type type;
	ZSTD_CCtx *zstd;
	ktr_sink *sink;
	void *sink_context;
	uint64_t peers[PEERS_KEPT]; /* some that the chunk has mentioned, each plus one */
	uint64_t key_words[32]; /* by payload type, of a record without optional fields */
	struct shape *recent[1 << RECENT_BITS]; /* spares most events of a run the map */
};

/* Stands for no shape. It has a source that no record has. */
static struct shape no_shape = { .source = UINT32_MAX };

static inline struct shape **recent_shape(struct ktr_writer *writer, uint64_t header)
{
	return &writer->recent[header * 0x9e3779b97f4a7c15ULL >> (64 - RECENT_BITS)];
}

static void reset_chunk(struct ktr_writer *writer)
{
	for (size_t i = 0; i < KTR_SECTIONS; i++)
		writer->sections[i].count = 0;
	for (size_t i = 0; i < ARRAY_SIZE(writer->shapes); i++) {
		map_for_each(&writer->shapes[i], slot)
			*recent_shape(writer, slot->key) = &no_shape;
		map_clear(&writer->shapes[i], free);
	}
	memset(writer->peers, 0, sizeof(writer->peers));
	writer->at.control = writer->sections[KTR_CONTROL].items;
	writer->at.times = writer->sections[KTR_TIMES].items;
	writer->at.values = writer->sections[KTR_VALUES].items;
	writer->events = 0;
	writer->header = (struct ktr_chunk){ .type = writer->type };
	writer->nr_shapes = 0;
	writer->deadline = KTR_TIME_MAX;
}

struct ktr_writer *ktr_writer_new(ktr_sink *sink, void *context)
{
	struct ktr_writer *writer = xcalloc(1, sizeof(*writer));

	writer->sink = sink;
	writer->sink_context = context;
	writer->type = KTR_CHUNK_EVENTS;
	writer->span_limit = KTR_TIME_MAX;
	writer->zstd = ZSTD_createCCtx();
	if (!writer->zstd)
		out_of_memory();
	for (size_t i = 0; i < ARRAY_SIZE(writer->recent); i++)
		writer->recent[i] = &no_shape;
	for (uint32_t type = 0; type < ARRAY_SIZE(writer->key_words); type++)
		writer->key_words[type] = context_key_words(KATRA_WORD(0, 0, 0, type, 0, 0));
	context_init(&writer->context);
	stack_writer_init(&writer->stacks);
	for (size_t i = KTR_CONTROL; i < KTR_SECTIONS; i++)
		vector_reserve(&writer->sections[i], SECTION_BYTES + BATCH_BYTES);
	reset_chunk(writer);
	return writer;
}

static void free_writer(struct ktr_writer *writer)
{
	reset_chunk(writer);
	for (size_t i = 0; i < KTR_SECTIONS; i++)
		free(writer->sections[i].items);
	context_free(&writer->context);
	stack_writer_free(&writer->stacks);
	ZSTD_freeCCtx(writer->zstd);
	free(writer);
}

void ktr_writer_free(struct ktr_writer *writer)
{
	ktr_writer_seal(writer);
	if (writer->digest)
		free_writer(writer->digest);
	free_writer(writer);
}

static void seal(struct ktr_writer *writer)
{
	byte_vector *sections = writer->sections;
	uint32_t sizes[KTR_SECTIONS];
	struct iovec parts[2 + KTR_SECTIONS] = { { sizes, sizeof(sizes) } };
	byte_vector stacks = { 0 };
	int level;

	if (!writer->events)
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
	writer->header.events = writer->events;
	writer->header.end_ns = writer->time;
	writer->header.realtime_ns = writer->header.start_ns + writer->realtime_offset;
	level = writer->hurried || ktr_chunk_is_busy(&writer->header) ? LEVEL_QUICK : LEVEL_NORMAL;
	writer->sink(writer->sink_context, ktr_chunk_new(writer->zstd, level, &writer->header,
							 parts, ARRAY_SIZE(parts) - !stacks.count));
	free(stacks.items);
	reset_chunk(writer);
}

void ktr_writer_seal(struct ktr_writer *writer)
{
	if (writer->digest)
		seal(writer->digest);
	seal(writer);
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

static ALWAYS_INLINE uint8_t *put_varint(uint8_t *at, uint64_t value)
{
	/* Most advances of the time take one or two bytes, and which is hard to predict. */
	if (likely(value < 1U << 14)) {
		uint32_t more = value >= 0x80;
		uint16_t both = value + (value & ~0x7fU) + (more << 7);

		memcpy(at, &both, sizeof(both));
		return at + 1 + more;
	}
	for (; value >= 0x80; value >>= 7)
		*at++ = value | 0x80;
	*at++ = value;
	return at;
}

static void find_mentions(const struct ktr_writer *writer, struct shape *shape)
{
	uint32_t word = (uint32_t)shape->header;
	unsigned int payload = KATRA_OPTIONAL_SIZE(KATRA_WORD_FLAGS(word)) / 8;

	if (shape->role == ROLE_PEER) {
		shape->peer_word = payload;
		shape->mentions = 15ULL << 4 * payload;
	} else if (shape->role != ROLE_STACK) {
		shape->key_words = writer->key_words[KATRA_WORD_PAYLOAD(word)] << payload;
		for (uint64_t keys = shape->key_words; keys; keys &= keys - 1)
			shape->mentions |= 15ULL << 4 * __builtin_ctzll(keys);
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
	uint8_t *number;

	if (role == ROLE_NO_EVENT) {
		inform_context(writer, entry);
		return NULL;
	}
	if (!writer->nr_shapes) {
		writer->header.start_ns = time;
		writer->time = time;
		writer->deadline = MIN(time + writer->span_limit + 1, KTR_TIME_MAX);
		context_start_chunk(&writer->context, writer->sections);
	}
	shape = xcalloc(1, sizeof(*shape) + 8 * MAX(words, SPAN_USUAL_WORDS));
	shape->header = record->words[0];
	shape->source = KTR_SOURCE(0, origin);
	shape->size = KATRA_WORD_SIZE(word);
	shape->thread = context_mention_thread(&writer->context, record->header.tid);
	number = (uint8_t *)&shape->number;
	shape->number_bytes = put_varint(number, 2ULL * writer->nr_shapes++) - number;
	shape->words = words;
	shape->role = role;
	find_mentions(writer, shape);
	map_put(&writer->shapes[origin], record->words[0], shape);
	bytes_append(&writer->sections[KTR_SHAPES], stored, sizeof(stored));
	if (writer->nr_shapes == KTR_SHAPES_MAX)
		writer->deadline = 0;
	return shape;
}

/* Also ends the chunk if the record may not go into it. Returns NULL for one that is no event. */
static struct shape *find_shape(struct ktr_writer *writer, const struct ktr_entry *entry,
				uint64_t time)
{
	if (time >= writer->deadline)
		ktr_writer_seal(writer);
	return map_get(&writer->shapes[entry->source >> 16], entry->record.words[0]) ?:
		       add_shape(writer, entry, time);
}

/* @lengths has a nibble for each of the shape's last words, which is 0 unless that has changed. */
static NOINLINE void mention_keys(struct ktr_writer *writer, const struct shape *shape,
				  uint64_t lengths)
{
	for (uint64_t keys = shape->key_words; keys; keys &= keys - 1) {
		size_t i = __builtin_ctzll(keys);

		if (lengths >> 4 * i & 15)
			context_mention_key(&writer->context, shape->last[i]);
	}
	if (writer->context.keys.count >= KEYS_MAX)
		writer->deadline = 0;
}

static NOINLINE void mention_peer(struct ktr_writer *writer, uint32_t tid)
{
	writer->peers[tid % PEERS_KEPT] = tid + 1ULL;
	context_mention_thread(&writer->context, tid);
	if (writer->context.mentioned.count >= MENTIONED_MAX)
		writer->deadline = 0;
}

/* Call it once the shape's last words are the event's. */
static ALWAYS_INLINE void follow_context(struct ktr_writer *writer, const struct shape *shape,
					 uint64_t lengths, uint64_t time)
{
	if (lengths & shape->mentions) {
		uint32_t peer = (uint32_t)shape->last[shape->peer_word];

		if (shape->role != ROLE_PEER)
			mention_keys(writer, shape, lengths);
		else if (unlikely(writer->peers[peer % PEERS_KEPT] != peer + 1ULL))
			mention_peer(writer, peer);
	}
	if (shape->role == ROLE_END)
		context_end_span(&writer->context, shape->thread, shape->last[0]);
	else if (shape->role == ROLE_BEGIN)
		context_begin_span(&writer->context, shape->thread, shape->source, shape->header,
				   time, shape->last);
}

static void play_rare_role(struct ktr_writer *writer, const struct shape *shape,
			   const struct ktr_entry *entry)
{
	struct ktr_event event = ktr_entry_event(entry);

	if (shape->role == ROLE_TASK)
		context_task_event(&writer->context, &event);
	else if (shape->role == ROLE_LOSS)
		writer->header.lost += event.payload->as_loss.count;
	else if (!stack_writer_mention(&writer->stacks, event.payload->as_named.key))
		writer->deadline = 0;
}

/* Returns the change's length. All 8 bytes are stored, so that nothing branches on that. */
static ALWAYS_INLINE uint64_t put_change(struct cursor *at, uint64_t *last, uint64_t value)
{
	int64_t change = (int64_t)(value - *last);
	uint64_t zigzag = (uint64_t)change << 1 ^ (uint64_t)(change >> 63), length;

	if (!change)
		return 0;
	length = (63U ^ (unsigned int)__builtin_clzll(zigzag)) / 8 + 1;
	*last = value;
	memcpy(at->values, &zigzag, sizeof(zigzag));
	at->values += length;
	return length;
}

/* Reads each of up to GROUP_WORDS words once, and returns their nibbles. */
static ALWAYS_INLINE uint64_t put_group(struct cursor *at, uint64_t *last,
					const volatile uint64_t *body, size_t words)
{
	uint64_t lengths = 0;

#pragma GCC unroll 6
	for (size_t i = 0; i < words; i++)
		lengths |= put_change(at, &last[i], body[i]) << 4 * i;
	memcpy(at->control, &lengths, sizeof(lengths));
	at->control += (words + 1) / 2;
	return lengths;
}

static NOINLINE uint64_t put_any_changes(struct cursor *at, struct shape *shape,
					 const volatile uint64_t *body)
{
	uint64_t first = put_group(at, shape->last, body, MIN(shape->words, GROUP_WORDS));

	for (size_t i = GROUP_WORDS; i < shape->words; i += GROUP_WORDS)
		put_group(at, shape->last + i, body + i, MIN(shape->words - i, GROUP_WORDS));
	return first;
}

/* The commonest sizes get code without a loop. Returns the nibbles of the first group. */
static ALWAYS_INLINE uint64_t put_changes(struct ktr_writer *writer, struct cursor *at,
					  struct shape *shape, const volatile uint64_t *body)
{
	uint64_t lengths;

	if (shape->words == 1)
		return put_group(at, shape->last, body, 1);
	if (shape->words == 3)
		return put_group(at, shape->last, body, 3);
	if (shape->words == 6)
		return put_group(at, shape->last, body, 6);
	if (shape->words == 2)
		return put_group(at, shape->last, body, 2);
	writer->at = *at;
	lengths = put_any_changes(&writer->at, shape, body);
	*at = writer->at;
	return lengths;
}

static ALWAYS_INLINE void put_number(struct cursor *at, const struct shape *shape)
{
	memcpy(at->control, &shape->number, sizeof(shape->number));
	at->control += shape->number_bytes;
}

static ALWAYS_INLINE void put_number_and_cpu(struct cursor *at, struct shape *shape,
					     uint32_t source)
{
	uint8_t *number = at->control;

	put_number(at, shape);
	if (source == shape->source)
		return;
	*number |= 1;
	at->control = put_varint(at->control, (uint16_t)source);
	shape->source = source;
}

static void seal_if_full(struct ktr_writer *writer)
{
	if (!writer->deadline ||
	    writer->at.control >= writer->sections[KTR_CONTROL].items + SECTION_BYTES ||
	    writer->at.times >= writer->sections[KTR_TIMES].items + SECTION_BYTES ||
	    writer->at.values >= writer->sections[KTR_VALUES].items + SECTION_BYTES)
		ktr_writer_seal(writer);
}

/* Returns NULL for a record that is no event. */
static const struct shape *write_entry(struct ktr_writer *writer, const struct ktr_entry *entry)
{
	uint64_t time = MIN(MAX(entry->record.header.time, writer->time), KTR_TIME_MAX - 1);
	struct shape *shape = find_shape(writer, entry, time);

	if (!shape)
		return NULL;
	put_number_and_cpu(&writer->at, shape, entry->source);
	writer->at.times = put_varint(writer->at.times, time - writer->time);
	writer->time = time;
	writer->events++;
	follow_context(writer, shape,
		       put_changes(writer, &writer->at, shape, entry->record.words + HEADER_WORDS),
		       time);
	if (shape->role >= ROLE_TASK)
		play_rare_role(writer, shape, entry);
	return shape;
}

/* @entry has just been written, and has @shape. */
static void add_to_digest(struct ktr_writer *writer, const struct shape *shape,
			  const struct ktr_entry *entry)
{
	struct ktr_writer *digest = writer->digest;

	ktr_write_thread(digest, &shape->thread->now);
	for (uint64_t keys = shape->key_words; keys; keys &= keys - 1) {
		uint64_t key = shape->last[__builtin_ctzll(keys)];
		const char *text = string_table_get(&writer->context.strings, key);

		if (text)
			ktr_write_string(digest, key, text);
	}
	digest->realtime_offset = writer->realtime_offset;
	write_entry(digest, entry);
	seal_if_full(digest);
}

void ktr_write_batch(struct ktr_writer *writer, const struct ktr_entry *entries, size_t count)
{
	for (const struct ktr_entry *entry = entries; entry < entries + count; entry++) {
		const struct shape *shape = write_entry(writer, entry);

		if (shape && writer->digested[KATRA_WORD_KIND(shape->header)])
			add_to_digest(writer, shape, entry);
	}
	seal_if_full(writer);
}

/* NULL if the record must go through ktr_write_batch(). */
static NOINLINE struct shape *shape_for_run(struct ktr_writer *writer, const struct ktr_run *run,
					    uint64_t header)
{
	struct shape *shape = map_get(&writer->shapes[run->source >> 16], header);

	if (!shape || shape->role >= ROLE_TASK || run->stops[KATRA_WORD_KIND(header)] ||
	    writer->digested[KATRA_WORD_KIND(header)])
		return NULL;
	*recent_shape(writer, header) = shape;
	return shape;
}

/*
 * Only valid records have made shapes, so a header that has a shape needs no other check. Nothing
 * is read twice: the context takes what it needs from the shape.
 */
size_t ktr_write_run(struct ktr_writer *writer, const struct ktr_run *run)
{
	const char *next = run->start, *end = next + MIN(run->size, RUN_BYTES);
	struct cursor at = writer->at;

	while (likely(end - next >= (ptrdiff_t)sizeof(struct katra_record))) {
		const volatile uint64_t *words = (const volatile uint64_t *)next;
		uint64_t header = words[0], time = words[1];
		struct shape *shape = *recent_shape(writer, header);

		if (time > run->until)
			break;
		if (unlikely(shape->header != header || shape->source != run->source) &&
		    !(shape = shape_for_run(writer, run, header)))
			break;
		time = MAX(ktr_line_ns(&run->clock, time), writer->time);
		if (unlikely(shape->size > end - next || time >= writer->deadline))
			break;
		__builtin_prefetch(next + RUN_AHEAD);
		next += shape->size;
		run->kinds[KATRA_WORD_KIND(header)]++;
		put_number_and_cpu(&at, shape, run->source);
		at.times = put_varint(at.times, time - writer->time);
		writer->time = time;
		writer->events++;
		follow_context(writer, shape, put_changes(writer, &at, shape, words + HEADER_WORDS),
			       time);
	}
	writer->at = at;
	seal_if_full(writer);
	return next - run->start;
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
				   KTR_SOURCE(begin->cpu, begin->origin), record.words[0],
				   record.header.time, record.words + HEADER_WORDS);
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

void ktr_writer_digest(struct ktr_writer *writer, bool (*wanted)(unsigned int kind), ktr_sink *sink,
		       void *context)
{
	writer->digest = ktr_writer_new(sink, context);
	writer->digest->type = KTR_CHUNK_DIGEST;
	reset_chunk(writer->digest);
	for (unsigned int kind = 0; kind < ARRAY_SIZE(writer->digested); kind++)
		writer->digested[kind] = wanted(kind);
}

void ktr_writer_hurry(struct ktr_writer *writer, bool hurry)
{
	writer->hurried = hurry;
}
