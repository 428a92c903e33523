// SPDX-License-Identifier: MIT
#include "trace/chunk.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"

#define QUICK_MATCH_LEAST 7

struct ktr_chunk *ktr_chunk_new(ZSTD_CCtx *context, int level, const struct ktr_chunk *header,
				const struct iovec *parts, size_t count)
{
	ZSTD_outBuffer out = { 0 };
	struct ktr_chunk *chunk;
	size_t total = 0;

	for (size_t i = 0; i < count; i++) {
		total += parts[i].iov_len;
		out.size += ZSTD_compressBound(parts[i].iov_len);
	}
	chunk = xreallocarray(NULL, 1, sizeof(*chunk) + out.size);
	out.dst = chunk + 1;

	ZSTD_CCtx_reset(context, ZSTD_reset_session_only);
	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
	/* Short matches are most of the work, and save little. */
	ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, level < 0 ? QUICK_MATCH_LEAST : 0);
	ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
	ZSTD_CCtx_setPledgedSrcSize(context, total);
	for (size_t i = 0; i < count; i++) {
		ZSTD_inBuffer in = { parts[i].iov_base, parts[i].iov_len, 0 };
		/* A flush ends the block, which gives each part entropy tables of its own. */
		ZSTD_EndDirective mode = i + 1 < count ? ZSTD_e_flush : ZSTD_e_end;

		/* With room for the worst case, only memory can be lacking. */
		if (ZSTD_compressStream2(context, &out, &in, mode))
			out_of_memory();
	}

	*chunk = *header;
	chunk->magic = KTR_CHUNK_MAGIC;
	chunk->size = out.pos;
	chunk->check = ktr_chunk_check(chunk);
	return xreallocarray(chunk, 1, ktr_chunk_bytes(chunk));
}

bool ktr_chunk_header_valid(const struct ktr_chunk *header)
{
	return header->magic == KTR_CHUNK_MAGIC && header->size <= KTR_CHUNK_MAX &&
	       header->start_ns <= header->end_ns && header->end_ns < KTR_TIME_MAX &&
	       header->check == ktr_chunk_check(header);
}

static uint8_t *decompress(ZSTD_DCtx *context, const void *frame, size_t length, size_t *size)
{
	unsigned long long expected = ZSTD_getFrameContentSize(frame, length);
	uint8_t *contents;

	if (expected > KTR_CHUNK_MAX)
		return NULL;
	contents = xreallocarray(NULL, 1, expected + KTR_CHUNK_SLACK);
	*size = ZSTD_decompressDCtx(context, contents, expected, frame, length);
	if (*size != expected) {
		free(contents);
		return NULL;
	}
	memset(contents + expected, 0, KTR_CHUNK_SLACK);
	return contents;
}

uint8_t *ktr_chunk_contents(const struct ktr_chunk *chunk, size_t *size)
{
	ZSTD_DCtx *context = ZSTD_createDCtx();
	uint8_t *contents;

	if (!context)
		out_of_memory();
	contents = decompress(context, chunk + 1, chunk->size, size);
	ZSTD_freeDCtx(context);
	return contents;
}

uint8_t *ktr_chunk_read(ZSTD_DCtx *context, int fd, const struct ktr_index_entry *entry,
			size_t *size)
{
	size_t length = entry->chunk.size;
	uint8_t *frame = xreallocarray(NULL, 1, length), *contents = NULL;

	if (pread(fd, frame, length, (off_t)(entry->offset + sizeof(entry->chunk))) ==
	    (ssize_t)length)
		contents = decompress(context, frame, length, size);
	free(frame);
	return contents;
}
