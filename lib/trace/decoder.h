/* SPDX-License-Identifier: MIT */
/* Decodes the events of one chunk, the reverse of writer.c. It trusts none of the bytes. */
#ifndef KATRA_TRACE_DECODER_H
#define KATRA_TRACE_DECODER_H

#include "trace/bytes.h"
#include "trace/format.h"
#include "trace/reader.h"
#include "util/alloc.h"

struct decoder_shape {
	struct ktr_event event; /* the last of this shape */
	const struct ktr_thread *thread; /* for the reader to fill in */
	uint64_t *body;
	uint32_t word;
	uint32_t words;
};

struct decoder {
	struct byte_range sections[KTR_SECTIONS];
	struct byte_range stacks;
	VECTOR(struct decoder_shape) shapes;
	VECTOR(uint64_t) bodies;
	uint64_t time;
};

/* @contents must be followed by KTR_CHUNK_SLACK bytes, and outlast the decoding. */
bool decoder_start(struct decoder *decoder, const uint8_t *contents, size_t size, uint64_t time);

/* The shape that holds the next event, or NULL if the chunk is malformed. */
struct decoder_shape *decoder_next(struct decoder *decoder);

void decoder_free(struct decoder *decoder);

/* Adds the addresses in a chunk's stacks to @symbols, and decodes no event. */
void decode_addresses(const uint8_t *contents, size_t size, struct ktr_symbols *symbols);

#endif
