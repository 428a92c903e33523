// SPDX-License-Identifier: MIT
#include "record/live/feed.h"

#include <argz.h>
#include <string.h>
#include <unistd.h>

#include "record/control/board.h"
#include "trace/chunk.h"
#include "util/files.h"

/* Minutes of a usual game, and several of the largest chunks that a recorder makes. */
#define RING_BYTES (4U << 20)
#define PROPERTY_BYTES_MAX (64U << 10)
/* No reader keeps more of a value. */
#define VALUE_BYTES_MAX 4096

#define HEADER_AT BOARD_BYTES
#define PROPERTIES_AT (HEADER_AT + sizeof(struct feed_header))
#define RING_AT (PROPERTIES_AT + PROPERTY_BYTES_MAX)

#define LOOK_ATTEMPTS 50
#define LOOK_AGAIN_US 2000

/* Comes before each chunk's frame. */
struct entry {
	uint64_t events; /* before the chunk */
	struct ktr_chunk chunk;
};

static uint64_t check_of(const struct feed_header *header)
{
	return katra_hash(header, offsetof(struct feed_header, check));
}

/* A digest's events come again in its chunk. */
static uint64_t events_of(const struct ktr_chunk *chunk)
{
	return chunk->type == KTR_CHUNK_DIGEST ? 0 : chunk->events;
}

static size_t before_wrap(uint64_t place, size_t size)
{
	return MIN(size, RING_BYTES - place % RING_BYTES);
}

static bool ring_put(int fd, const void *data, size_t size, uint64_t place)
{
	size_t part = before_wrap(place, size);

	return write_at(fd, data, part, RING_AT + place % RING_BYTES) &&
	       (part == size || write_at(fd, (const char *)data + part, size - part, RING_AT));
}

static bool ring_get(int fd, void *data, size_t size, uint64_t place)
{
	size_t part = before_wrap(place, size);

	return read_at(fd, data, part, RING_AT + place % RING_BYTES) &&
	       (part == size || read_at(fd, (char *)data + part, size - part, RING_AT));
}

static bool publish(struct feed *feed)
{
	feed->header.check = check_of(&feed->header);
	return write_at(feed->fd, &feed->header, sizeof(feed->header), HEADER_AT);
}

struct feed *feed_new(int board)
{
	struct feed *feed = xcalloc(1, sizeof(*feed));

	feed->fd = board;
	publish(feed);
	return feed;
}

void feed_describe(struct feed *feed, char *const *properties)
{
	byte_vector text = { 0 };

	for (; *properties; properties++) {
		bytes_append(&text, *properties, strnlen(*properties, VALUE_BYTES_MAX));
		*vector_add(&text) = 0;
	}
	if (text.count <= PROPERTY_BYTES_MAX &&
	    write_at(feed->fd, text.items, text.count, PROPERTIES_AT))
		feed->header.property_bytes = text.count;
	publish(feed);
	free(text.items);
}

static bool make_room(struct feed *feed, size_t size)
{
	struct feed_header *header = &feed->header;
	uint64_t tail = header->tail;

	if (size > RING_BYTES)
		return false;
	while (header->head + size - header->tail > RING_BYTES ||
	       feed->next - feed->first == FEED_CHUNKS_MAX)
		header->tail = ++feed->first == feed->next ?
				       header->head :
				       feed->places[feed->first % FEED_CHUNKS_MAX];
	return header->tail == tail || publish(feed);
}

void feed_add(struct feed *feed, const struct ktr_chunk *chunk)
{
	struct feed_header *header = &feed->header;
	const struct entry entry = { header->events, *chunk };
	size_t size = sizeof(entry) + chunk->size;

	if (make_room(feed, size) && ring_put(feed->fd, &entry, sizeof(entry), header->head) &&
	    ring_put(feed->fd, chunk + 1, chunk->size, header->head + sizeof(entry))) {
		feed->places[feed->next++ % FEED_CHUNKS_MAX] = header->head;
		header->head += size;
	}
	header->events += events_of(chunk);
	publish(feed);
}

void feed_end(struct feed *feed)
{
	feed->header.ended = true;
	publish(feed);
	free(feed);
}

bool feed_look(struct feed_reader *reader)
{
	struct feed_header header;

	for (int i = 0; i < LOOK_ATTEMPTS; i++) {
		if (!read_at(reader->fd, &header, sizeof(header), HEADER_AT))
			return false;
		if (header.check == check_of(&header)) {
			reader->header = header;
			return true;
		}
		usleep(LOOK_AGAIN_US);
	}
	return false;
}

char **feed_properties(struct feed_reader *reader)
{
	size_t size = MIN(reader->header.property_bytes, PROPERTY_BYTES_MAX);
	char **words = xcalloc(1, (size + 1) * sizeof(*words) + size);
	char *text = (char *)(words + size + 1);

	if (size && read_at(reader->fd, text, size, PROPERTIES_AT) && !text[size - 1] &&
	    argz_count(text, size) % 2 == 0) {
		argz_extract(text, size, words);
		return words;
	}
	free(words);
	return NULL;
}

static bool copy_chunk(struct feed_reader *reader, struct entry *entry)
{
	if (!ring_get(reader->fd, entry, sizeof(*entry), reader->place) ||
	    !ktr_chunk_header_valid(&entry->chunk) || entry->chunk.size > RING_BYTES)
		return false;
	reader->copy.count = 0;
	vector_reserve(&reader->copy, ktr_chunk_bytes(&entry->chunk));
	bytes_append(&reader->copy, &entry->chunk, sizeof(entry->chunk));
	return ring_get(reader->fd, reader->copy.items + reader->copy.count, entry->chunk.size,
			reader->place + sizeof(*entry));
}

const struct ktr_chunk *feed_take(struct feed_reader *reader, uint64_t *missed)
{
	const struct feed_header *header = &reader->header;

	while ((reader->place = MAX(reader->place, header->tail)) < header->head) {
		struct entry entry;
		bool copied = copy_chunk(reader, &entry);

		if (!feed_look(reader))
			return NULL;
		if (header->tail > reader->place)
			continue;
		/* After damage, only the head is known to be the start of a chunk. */
		if (!copied) {
			reader->place = header->head;
			return NULL;
		}
		*missed = excess(entry.events, reader->events);
		reader->events = entry.events + events_of(&entry.chunk);
		reader->place += sizeof(entry) + entry.chunk.size;
		return (const struct ktr_chunk *)reader->copy.items;
	}
	return NULL;
}
