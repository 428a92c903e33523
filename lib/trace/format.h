/* SPDX-License-Identifier: MIT */
/* The layout of a .ktr file, which is little-endian. docs/format.md describes it in full. */
#ifndef KATRA_TRACE_FORMAT_H
#define KATRA_TRACE_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <katra/record.h>

#define KTR_MAGIC "\x89KTR\r\n\x1a\n"
#define KTR_MAGIC_SIZE 8
#define KTR_VERSION 1

struct ktr_header {
	char magic[KTR_MAGIC_SIZE];
	uint32_t version;
	uint32_t size; /* of this header */
};

#define KTR_CHUNK_MAGIC 0x6b6e6863U /* "chnk" */

enum ktr_chunk_type {
	KTR_CHUNK_PROPERTIES = 1,
	KTR_CHUNK_EVENTS,
	KTR_CHUNK_INDEX,
};

/* What a reader accepts of one chunk, before and after decompression. */
#define KTR_CHUNK_MAX (16U << 20)

/* Each chunk is this header and one zstd frame with a checksum. */
struct ktr_chunk {
	uint32_t magic;
	uint32_t type;
	uint32_t size; /* of the frame */
	uint32_t events;
	uint64_t lost;
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t realtime_ns; /* the wall clock at start_ns */
	uint64_t offset_back; /* an index: from the file's end back to it; else 0 */
	uint64_t check; /* katra_hash() of the fields above */
	uint8_t data[];
};

static inline size_t ktr_chunk_bytes(const struct ktr_chunk *chunk)
{
	return sizeof(*chunk) + chunk->size;
}

#endif
