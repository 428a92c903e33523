/* SPDX-License-Identifier: MIT */
/* A flight recorder's memory: the last chunks, within a time and a size. */
#ifndef KATRA_RECORD_FLIGHT_HISTORY_H
#define KATRA_RECORD_FLIGHT_HISTORY_H

#include "record/flight/inventory.h"
#include "trace/format.h"
#include "util/alloc.h"

/* The most time that a chunk may span, even when the recorder has fallen behind. */
#define HISTORY_CHUNK_NS (600 * NS_PER_MS)

/* A chunk that a history and an excerpt can both hold. One thread takes and drops every hold. */
struct held_chunk {
	struct held_chunk *next;
	struct ktr_chunk *chunk;
	unsigned int holds;
};

struct history {
	uint64_t window_ns;
	uint64_t max_bytes;
	uint64_t needed_since_ns; /* later chunks stay even beyond the window */
	uint64_t bytes; /* with the digests, which lie among the chunks */
	uint64_t squeezed_ns; /* the end of the last chunk that went for lack of room */
	struct held_chunk *oldest;
	struct held_chunk *newest;
	struct inventory inventory; /* as of the start of the oldest */
};

/* The window as it was at one moment. Another thread may read its chunks. */
struct excerpt {
	VECTOR(struct held_chunk *) chunks;
	uint64_t bytes;
	uint64_t span_ns;
	bool squeezed; /* it is shorter than the window, for lack of room */
};

/* Takes over @chunk. A digest must come before its chunk, and have what the inventory needs. */
void history_add(struct history *history, struct ktr_chunk *chunk);
void history_free(struct history *history);

/* The window that ends at @now_ns. */
struct excerpt history_excerpt(struct history *history, uint64_t now_ns);
void excerpt_free(struct excerpt *excerpt);

#endif
