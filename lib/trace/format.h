/* SPDX-License-Identifier: MIT */
/*
 * The layout of a .ktr file, which is little-endian.
 * docs/reference/format.md describes it in full.
 */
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
	KTR_CHUNK_NAMES,
	KTR_CHUNK_DIGEST, /* in no file: the rarer events of the chunk after it, once more */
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
	uint64_t check; /* katra_hash() of the fields above */
};

static inline size_t ktr_chunk_bytes(const struct ktr_chunk *chunk)
{
	return sizeof(*chunk) + chunk->size;
}

/* From 100,000 events a second on, the cost of each one matters more than its size. */
#define KTR_BUSY_EVENT_NS 10000
#define KTR_BUSY_EVENTS 10000

static inline bool ktr_chunk_is_busy(const struct ktr_chunk *chunk)
{
	return chunk->events >= KTR_BUSY_EVENTS &&
	       (uint64_t)chunk->events * KTR_BUSY_EVENT_NS >= chunk->end_ns - chunk->start_ns;
}

static inline uint64_t ktr_chunk_check(const struct ktr_chunk *chunk)
{
	return katra_hash(chunk, offsetof(struct ktr_chunk, check));
}

/* An index chunk holds one of these for each chunk before it. */
struct ktr_index_entry {
	uint64_t offset;
	struct ktr_chunk chunk;
};

#define KTR_END_MAGIC 0x0a646e6572746b89ULL /* "\x89ktrend\n" */

/* The last bytes of a complete file. */
struct ktr_trailer {
	uint64_t index_offset;
	uint64_t magic;
};

/*
 * An events chunk holds a 32-bit size for each of these sections, and then the sections. What
 * follows them, if anything, is its stacks.
 */
enum ktr_section {
	KTR_STRINGS, /* u64 key, u16 length, text */
	KTR_THREADS, /* u32 tid, pid, flags; char name[16] */
	KTR_OPEN_SPANS, /* u64 source, record */
	KTR_SHAPES, /* u32 word, tid, origin */
	KTR_CONTROL, /* each event: varint of shape * 2 + cpu follows, then a nibble a word */
	KTR_TIMES, /* each event: varint of ns since the one before */
	KTR_VALUES, /* each word: as many bytes as its nibble says, of its zigzag change */
	KTR_SECTIONS
};

#define KTR_SHAPES_MAX 16384
#define KTR_OPEN_SPANS_MAX 1024

/* Times are below this, so that a sum of two cannot overflow. */
#define KTR_TIME_MAX (1ULL << 62)

KATRA_ASSERT_SIZE(ktr_header, 16);
KATRA_ASSERT_SIZE(ktr_chunk, 56);
KATRA_ASSERT_SIZE(ktr_index_entry, 64);
KATRA_ASSERT(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

#endif
