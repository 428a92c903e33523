/* SPDX-License-Identifier: MIT */
/*
 * A recording's feed: its properties and its latest chunks, in a ring at the end of its board. The
 * recorder overwrites the oldest whoever is reading, and does not know of its readers.
 *
 * The recorder publishes the tail before it overwrites anything, and the head after it has written.
 * So a reader's copy is sound if the tail has not passed it by the time that the copy is made.
 */
#ifndef KATRA_RECORD_LIVE_FEED_H
#define KATRA_RECORD_LIVE_FEED_H

#include "trace/format.h"
#include "util/alloc.h"

/* Half an hour of a game that fills no chunk before its time. */
#define FEED_CHUNKS_MAX 4096

/* Places in the ring are free-running. */
struct feed_header {
	uint64_t tail;
	uint64_t head;
	uint64_t events; /* so far, with those that the ring could not take */
	uint32_t property_bytes; /* 0 until the recording has begun */
	uint32_t ended;
	uint64_t check; /* a read that crosses a write fails it */
};

struct feed {
	int fd; /* the board's; with -1, nothing is published */
	struct feed_header header;
	uint64_t first, next; /* the chunks in the ring, counted from 0 */
	uint64_t places[FEED_CHUNKS_MAX];
};

/* For the recorder. Chunks may come before the properties. */
struct feed *feed_new(int board);
void feed_describe(struct feed *feed, char *const *properties);
void feed_add(struct feed *feed, const struct ktr_chunk *chunk);
void feed_end(struct feed *feed); /* and frees it */

/* Ready when zeroed and given its board. */
struct feed_reader {
	int fd;
	struct feed_header header; /* as of the last look */
	uint64_t place;
	uint64_t events; /* before that place */
	byte_vector copy;
};

/* Returns false if there is no feed. */
bool feed_look(struct feed_reader *reader);

/* Names and values in turn, then NULL, in one block to free. NULL if there are none yet. */
char **feed_properties(struct feed_reader *reader);

/*
 * The next chunk, valid until the next call, or NULL if the last look showed no more. *@missed is
 * the number of events that were overwritten between the last chunk and this one.
 */
const struct ktr_chunk *feed_take(struct feed_reader *reader, uint64_t *missed);

#endif
