/* SPDX-License-Identifier: MIT */
/* Finding the chunks of a file: from its index or, if that is missing, from their own headers. */
#ifndef KATRA_TRACE_INDEX_H
#define KATRA_TRACE_INDEX_H

#include "trace/chunk.h"
#include "util/alloc.h"

/* The most chunks that a file may have: three weeks of recording. */
#define KTR_CHUNKS_MAX (1U << 22)

struct ktr_index {
	/* A stretch of the file that holds no valid header stands as one unreadable event chunk. */
	VECTOR(struct ktr_index_entry) entries;
	bool complete;
};

/* Returns false if there are more than KTR_CHUNKS_MAX. */
bool ktr_index_load(struct ktr_index *index, ZSTD_DCtx *zstd, int fd, uint64_t start, uint64_t end);

#endif
