/* SPDX-License-Identifier: MIT */
/* Compressing and checking one chunk. */
#ifndef KATRA_TRACE_CHUNK_H
#define KATRA_TRACE_CHUNK_H

#include <sys/uio.h>
#include <zstd.h>

#include "trace/format.h"

/* Returns a chunk with @header's type, counts and times, whose contents are @parts end to end. */
struct ktr_chunk *ktr_chunk_new(ZSTD_CCtx *context, int level, const struct ktr_chunk *header,
				const struct iovec *parts, size_t count);

bool ktr_chunk_header_valid(const struct ktr_chunk *header);

/* Zero bytes after the contents, so that a decoder may check its bounds once for each event. */
#define KTR_CHUNK_SLACK 1024

/* The contents of a chunk that is in memory, or NULL if it is damaged. */
uint8_t *ktr_chunk_contents(const struct ktr_chunk *chunk, size_t *size);

/* Reads and decompresses the chunk at @entry. Returns its contents, or NULL if it is damaged. */
uint8_t *ktr_chunk_read(ZSTD_DCtx *context, int fd, const struct ktr_index_entry *entry,
			size_t *size);

#endif
