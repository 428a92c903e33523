// SPDX-License-Identifier: MIT
#include "trace/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/context.h"
#include "trace/decoder.h"
#include "trace/index.h"
#include "trace/name_chunks.h"
#include "util/files.h"

#define KATRA3D_MAGIC "KATRATRC"
#define STRING_BUDGET (32U << 20)
#define PROPERTY_CHUNKS_MAX 256
/* More than the names that a table has room for. */
#define NAME_BYTES_MAX (64U << 20)

struct ktr_reader {
	/* The chunk in hand. */
	struct decoder decoder;
	uint32_t events_left;
	bool malformed;
	uint64_t end_ns;
	uint8_t *contents;
	VECTOR(struct open_span) open_spans;

	size_t next_chunk;
	uint64_t time;
	struct ktr_event spare_event;
	union ktr_payload spare_payload;

	int fd;
	ZSTD_DCtx *zstd;
	struct ktr_index index;
	struct ktr_summary summary;
	struct dictionary dictionary;

	ktr_supplier *supplier;
	void *context;
	struct ktr_delivery delivery;
	bool in_gap; /* the chunk in hand stands for the gap before that delivery */
};

bool ktr_has_magic(const void *start, size_t length)
{
	return length >= KTR_MAGIC_SIZE && (!memcmp(start, KTR_MAGIC, KTR_MAGIC_SIZE) ||
					    !memcmp(start, KATRA3D_MAGIC, KTR_MAGIC_SIZE));
}

static int read_file_header(struct ktr_reader *reader, const char *path, struct ktr_header *header,
			    struct error *error)
{
	struct stat status;
	ssize_t length;

	if (fstat(reader->fd, &status))
		return fail(error, "cannot open %s: %s", path, strerror(errno));
	if (!S_ISREG(status.st_mode))
		return fail(error, "cannot read %s: it is %s; give a .ktr file", path,
			    S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
	reader->summary.bytes = status.st_size;
	length = pread(reader->fd, header, sizeof(*header), 0);
	if (length <= 0)
		return fail(error, "cannot read %s: %s", path,
			    length ? strerror(errno) : "it is empty");
	if (length >= KTR_MAGIC_SIZE && !memcmp(header->magic, KATRA3D_MAGIC, KTR_MAGIC_SIZE))
		return fail(
			error,
			"cannot read %s: it is in Katra3D's own trace format; open it with Katra3D's tools",
			path);
	if (memcmp(header->magic, KTR_MAGIC, MIN(length, KTR_MAGIC_SIZE)) != 0)
		return fail(error,
			    "cannot read %s: it is not a katra trace; katra record makes one",
			    path);
	if (length < (ssize_t)sizeof(*header) || !header->version || header->size < sizeof(*header))
		return fail(error, "cannot read %s: its header is cut short or damaged", path);
	if (header->version > KTR_VERSION)
		return fail(
			error,
			"cannot read %s: it has format version %u, and this katra knows up to %u; use a newer katra",
			path, header->version, KTR_VERSION);
	reader->summary.version = header->version;
	return 0;
}

static void read_properties(struct ktr_reader *reader, const struct ktr_index_entry *entry)
{
	size_t size = 0;
	char *text = (char *)ktr_chunk_read(reader->zstd, reader->fd, entry, &size);

	if (!text) {
		reader->summary.damaged_chunks++;
		return;
	}
	for (const char *name = text; name < text + size;) {
		const char *value = name + strlen(name) + 1;

		dictionary_add_property(&reader->dictionary, name, value);
		name = value + strlen(value) + 1;
	}
	free(text);
}

/* Returns the size of the chunk's contents. */
static size_t read_names(struct ktr_reader *reader, const struct ktr_index_entry *entry)
{
	size_t size = KTR_CHUNK_MAX;
	uint8_t *contents = ktr_chunk_read(reader->zstd, reader->fd, entry, &size);

	if (!contents || !name_chunk_read(&reader->dictionary.symbols,
					  (struct byte_range){ contents, contents + size }))
		reader->summary.damaged_chunks++;
	free(contents);
	return MIN(size, KTR_CHUNK_MAX);
}

static void count_chunk(struct ktr_summary *summary, const struct ktr_chunk *chunk)
{
	if (!summary->chunks++) {
		summary->start_ns = chunk->start_ns;
		summary->realtime_ns = chunk->realtime_ns;
	}
	summary->end_ns = MAX(summary->end_ns, chunk->end_ns);
	summary->events += chunk->events;
	summary->lost += chunk->lost;
}

static void summarise(struct ktr_reader *reader)
{
	struct ktr_summary *summary = &reader->summary;
	size_t kept = 0, property_chunks = 0, name_bytes = 0;

	summary->complete = reader->index.complete;
	for (size_t i = 0; i < reader->index.entries.count; i++) {
		const struct ktr_index_entry *entry = &reader->index.entries.items[i];

		if (entry->chunk.type == KTR_CHUNK_PROPERTIES &&
		    property_chunks++ < PROPERTY_CHUNKS_MAX)
			read_properties(reader, entry);
		if (entry->chunk.type == KTR_CHUNK_NAMES && name_bytes < NAME_BYTES_MAX)
			name_bytes += read_names(reader, entry);
		if (entry->chunk.type != KTR_CHUNK_EVENTS)
			continue;
		count_chunk(summary, &entry->chunk);
		reader->index.entries.items[kept++] = *entry;
	}
	reader->index.entries.count = kept;
	census_parse(&summary->census, ktr_property(reader, CENSUS_FACTS_PROPERTY),
		     ktr_property(reader, CENSUS_NAMES_PROPERTY));
}

static bool read_strings(struct ktr_reader *reader, struct byte_range range)
{
	uint16_t length;
	uint64_t key;

	while (range_take(&range, &key, sizeof(key)) &&
	       range_take(&range, &length, sizeof(length))) {
		if (length > range.end - range.at)
			return false;
		string_table_add(&reader->dictionary.strings, key, length, 0,
				 (const char *)range.at, length);
		range.at += length;
	}
	return true;
}

static bool read_open_spans(struct ktr_reader *reader, struct byte_range range)
{
	struct open_span span = { 0 };

	while (range_take(&range, &span, sizeof(span.source) + sizeof(span.words[0]))) {
		uint32_t word = (uint32_t)span.words[0];

		if (!ktr_word_valid(word) || KATRA_WORD_SIZE(word) > sizeof(span.words) ||
		    span.source >> 16 > KTR_FROM_RECORDER ||
		    reader->open_spans.count == KTR_OPEN_SPANS_MAX ||
		    !range_take(&range, &span.words[1], KATRA_WORD_SIZE(word) - 8))
			return false;
		span.words[1] = MIN(span.words[1], reader->time);
		*vector_add(&reader->open_spans) = span;
	}
	return true;
}

static bool read_context(struct ktr_reader *reader)
{
	struct decoder *decoder = &reader->decoder;
	struct ktr_thread thread;

	while (range_take(&decoder->sections[KTR_THREADS], &thread, sizeof(thread)))
		dictionary_set_thread(&reader->dictionary, &thread);
	for (size_t i = 0; i < decoder->shapes.count; i++)
		decoder->shapes.items[i].thread =
			ktr_thread(reader, decoder->shapes.items[i].event.tid);
	return read_strings(reader, decoder->sections[KTR_STRINGS]) &&
	       read_open_spans(reader, decoder->sections[KTR_OPEN_SPANS]) &&
	       dictionary_add_stacks(&reader->dictionary, decoder->stacks);
}

static void drop_chunk(struct ktr_reader *reader)
{
	free(reader->contents);
	reader->contents = NULL;
	reader->open_spans.count = 0;
	reader->events_left = 0;
}

/* Takes over @contents, which are NULL if the chunk is damaged. */
static void take_chunk(struct ktr_reader *reader, const struct ktr_chunk *chunk, uint8_t *contents,
		       size_t size)
{
	reader->events_left = chunk->events;
	reader->time = MAX(reader->time, chunk->start_ns);
	reader->end_ns = chunk->end_ns;
	reader->contents = contents;
	reader->malformed = !contents ||
			    !decoder_start(&reader->decoder, contents, size, reader->time) ||
			    !read_context(reader);
}

void ktr_load_chunk(struct ktr_reader *reader, const struct ktr_chunk *chunk)
{
	size_t size = 0;
	uint8_t *contents = ktr_chunk_contents(chunk, &size);

	drop_chunk(reader);
	take_chunk(reader, chunk, contents, size);
}

/* One that cannot be read has no contents, and so counts as damaged. */
struct ktr_chunk *ktr_copy_chunk(const struct ktr_reader *reader, size_t number)
{
	const struct ktr_index_entry *entry;
	struct ktr_chunk *chunk;

	if (number >= reader->index.entries.count)
		return NULL;
	entry = &reader->index.entries.items[number];
	chunk = xcalloc(1, sizeof(*chunk) + MIN(entry->chunk.size, KTR_CHUNK_MAX));
	*chunk = entry->chunk;
	if (chunk->size > KTR_CHUNK_MAX ||
	    !read_at(reader->fd, chunk + 1, chunk->size, entry->offset + sizeof(*chunk)))
		chunk->size = 0;
	return chunk;
}

/* The decoder cannot look ahead, so one pass counts the events that the next one skips. */
static void load_overlapping(struct ktr_reader *reader, const struct ktr_chunk *chunk)
{
	uint64_t reached = reader->time;
	const struct decoder_shape *shape;
	uint32_t known = 0;

	reader->time = 0;
	ktr_load_chunk(reader, chunk);
	while (known < chunk->events && !reader->malformed &&
	       (shape = decoder_next(&reader->decoder)) && shape->event.time <= reached)
		known++;
	ktr_load_chunk(reader, chunk);
	for (uint32_t i = 0; i < known; i++)
		decoder_next(&reader->decoder);
	reader->events_left -= known;
	reader->summary.events -= known;
	reader->time = reached;
}

static bool load_delivery(struct ktr_reader *reader)
{
	struct ktr_delivery *delivery = &reader->delivery;

	if (!reader->in_gap) {
		*delivery = (struct ktr_delivery){ 0 };
		if (!reader->supplier(reader->context, reader, delivery))
			return false;
	}
	reader->in_gap = !reader->in_gap && (delivery->after_gap || delivery->digest);
	if (reader->in_gap) {
		struct ktr_chunk gap = { .events = 1, .end_ns = delivery->chunk->start_ns };

		if (delivery->digest) {
			gap.start_ns = delivery->chunk->start_ns;
			gap.end_ns = delivery->chunk->end_ns;
			reader->summary.skimmed_ns += gap.end_ns - gap.start_ns;
		}
		reader->summary.lost += delivery->missed;
		take_chunk(reader, &gap, NULL, 0);
		return true;
	}
	count_chunk(&reader->summary, delivery->chunk);
	if (delivery->digest)
		ktr_load_chunk(reader, delivery->digest);
	else if (delivery->overlaps)
		load_overlapping(reader, delivery->chunk);
	else
		ktr_load_chunk(reader, delivery->chunk);
	return true;
}

static bool load_next_chunk(struct ktr_reader *reader)
{
	const struct ktr_index_entry *entry;
	uint8_t *contents;
	size_t size = 0;

	drop_chunk(reader);
	if (reader->supplier)
		return load_delivery(reader);
	if (reader->next_chunk >= reader->index.entries.count)
		return false;

	entry = &reader->index.entries.items[reader->next_chunk++];
	contents = ktr_chunk_read(reader->zstd, reader->fd, entry, &size);
	take_chunk(reader, &entry->chunk, contents, size);
	return true;
}

/* It keeps few texts, since whoever gives it a chunk takes what is needed of that at once. */
struct ktr_reader *ktr_open_empty(void)
{
	struct ktr_reader *reader = xcalloc(1, sizeof(*reader));

	reader->dictionary.strings.budget = KTR_CHUNK_MAX / 4;
	reader->dictionary.stacks.budget = KTR_CHUNK_MAX / 16;
	reader->fd = -1;
	return reader;
}

struct ktr_reader *ktr_open_stream(const char *const *properties, const struct ktr_summary *known,
				   ktr_supplier *supplier, void *context)
{
	struct ktr_reader *reader = ktr_open_empty();

	reader->dictionary.strings.budget = STRING_BUDGET;
	reader->dictionary.stacks.budget = STRING_BUDGET;
	for (; *properties; properties += 2)
		dictionary_add_property(&reader->dictionary, properties[0], properties[1]);
	reader->summary = known ? *known : (struct ktr_summary){ KTR_VERSION, .complete = true };
	reader->supplier = supplier;
	reader->context = context;
	load_next_chunk(reader);
	return reader;
}

/* Takes @fd, which is negative if errno says why there is none. */
static struct ktr_reader *start_reading(int fd, const char *path, struct error *error)
{
	struct ktr_reader *reader;
	struct ktr_header header;

	if (fd < 0) {
		error_format(error, "cannot open %s: %s", path, strerror(errno));
		return NULL;
	}
	reader = xcalloc(1, sizeof(*reader));
	reader->dictionary.strings.budget = STRING_BUDGET;
	reader->dictionary.stacks.budget = STRING_BUDGET;
	reader->zstd = ZSTD_createDCtx();
	if (!reader->zstd)
		out_of_memory();
	reader->fd = fd;
	if (read_file_header(reader, path, &header, error))
		goto close;
	if (!ktr_index_load(&reader->index, reader->zstd, reader->fd, header.size,
			    reader->summary.bytes)) {
		error_format(error, "cannot read %s: it has more than the limit of %u chunks", path,
			     KTR_CHUNKS_MAX);
		goto close;
	}
	summarise(reader);
	load_next_chunk(reader);
	return reader;

close:
	ktr_close(reader);
	return NULL;
}

struct ktr_reader *ktr_open(const char *path, struct error *error)
{
	/* Opening a FIFO must not wait for a writer. */
	return start_reading(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), path, error);
}

struct ktr_reader *ktr_open_fd(int fd, const char *path, struct error *error)
{
	return start_reading(fcntl(fd, F_DUPFD_CLOEXEC, 0), path, error);
}

void ktr_close(struct ktr_reader *reader)
{
	if (!reader)
		return;
	if (reader->fd >= 0)
		close(reader->fd);
	free(reader->index.entries.items);
	free(reader->open_spans.items);
	free(reader->contents);
	decoder_free(&reader->decoder);
	dictionary_free(&reader->dictionary);
	ZSTD_freeDCtx(reader->zstd);
	free(reader);
}

const struct ktr_summary *ktr_summary(const struct ktr_reader *reader)
{
	return &reader->summary;
}

const char *const *ktr_properties(const struct ktr_reader *reader)
{
	static const char *const none[] = { NULL };

	return (const char *const *)reader->dictionary.properties.items ?: none;
}

const char *ktr_property(const struct ktr_reader *reader, const char *name)
{
	return dictionary_property(&reader->dictionary, name);
}

enum source ktr_source(const struct ktr_reader *reader)
{
	return dictionary_source(&reader->dictionary);
}

struct ktr_symbols *ktr_addresses(struct ktr_reader *reader)
{
	for (size_t i = 0; i < reader->index.entries.count; i++) {
		size_t size;
		uint8_t *contents = ktr_chunk_read(reader->zstd, reader->fd,
						   &reader->index.entries.items[i], &size);

		if (contents)
			decode_addresses(contents, size, &reader->dictionary.symbols);
		free(contents);
	}
	return &reader->dictionary.symbols;
}

struct dictionary *ktr_dictionary(struct ktr_reader *reader)
{
	return &reader->dictionary;
}

/* Stands for the rest of the chunk in hand. */
static const struct ktr_event *give_up_chunk(struct ktr_reader *reader)
{
	reader->spare_payload.as_loss = (struct katra_loss_payload){
		.count = reader->in_gap ? reader->delivery.missed : reader->events_left,
		.duration_ns = MAX(reader->end_ns, reader->time) - reader->time,
		.lane = KATRA_LANE_ALL,
		.reason = reader->in_gap && reader->delivery.digest ? KATRA_LOSS_SKIMMED :
								      KATRA_LOSS_CHUNK,
	};
	reader->spare_event = (struct ktr_event){
		.time = reader->time,
		.cpu = KTR_NO_CPU,
		.origin = KTR_FROM_RECORDER,
		.kind = KATRA_KIND_LOST,
		.payload_type = KATRA_PAYLOAD_LOSS,
		.payload_size = sizeof(struct katra_loss_payload),
		.payload = &reader->spare_payload,
	};
	reader->summary.damaged_chunks += !reader->in_gap;
	reader->events_left = 0;
	return &reader->spare_event;
}

const struct ktr_event *ktr_next(struct ktr_reader *reader)
{
	struct decoder_shape *shape;
	struct ktr_event *event;

	while (unlikely(!reader->events_left))
		if (!load_next_chunk(reader))
			return NULL;
	shape = reader->malformed ? NULL : decoder_next(&reader->decoder);
	if (unlikely(!shape))
		return give_up_chunk(reader);

	reader->events_left--;
	event = &shape->event;
	reader->time = event->time;
	if (unlikely(ktr_is_task_event(event->origin, event->kind, event->payload_type))) {
		struct ktr_thread thread = ktr_thread_of(event->tid, &event->payload->as_task);

		dictionary_set_thread(&reader->dictionary, &thread);
		shape->thread = ktr_thread(reader, event->tid);
	}
	event->pid = shape->thread ? shape->thread->pid : 0;
	return event;
}

void ktr_seek(struct ktr_reader *reader, uint64_t time)
{
	size_t low = 0, high = reader->index.entries.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (reader->index.entries.items[middle].chunk.end_ns < time)
			low = middle + 1;
		else
			high = middle;
	}
	reader->next_chunk = low;
	reader->time = 0;
	load_next_chunk(reader);
}

const struct ktr_event *ktr_open_span(struct ktr_reader *reader, size_t index)
{
	struct ktr_event *event = &reader->spare_event;
	const struct ktr_thread *thread;
	const struct open_span *span;

	if (index >= reader->open_spans.count)
		return NULL;
	span = &reader->open_spans.items[index];
	ktr_event_unpack(event, (uint32_t)span->words[0], &span->words[2]);
	event->tid = span->words[0] >> 32;
	event->time = span->words[1];
	event->cpu = (uint16_t)span->source;
	event->origin = span->source >> 16;
	thread = ktr_thread(reader, event->tid);
	event->pid = thread ? thread->pid : 0;
	return event;
}

const char *ktr_string(struct ktr_reader *reader, uint64_t key)
{
	return dictionary_text(&reader->dictionary, key);
}

const struct ktr_thread *ktr_thread(const struct ktr_reader *reader, uint32_t tid)
{
	return dictionary_thread(&reader->dictionary, tid);
}
