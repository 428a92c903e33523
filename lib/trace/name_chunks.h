/* SPDX-License-Identifier: MIT */
/* The chunks that hold the names of addresses. Each is about one module, and stands alone. */
#ifndef KATRA_TRACE_NAME_CHUNKS_H
#define KATRA_TRACE_NAME_CHUNKS_H

#include "trace/symbols.h"
#include "trace/writer.h"

void name_chunks_write(const struct ktr_symbols *symbols, ktr_sink *sink, void *context);

/* Adds the names in one chunk's contents. Returns false if it is malformed. */
bool name_chunk_read(struct ktr_symbols *symbols, struct byte_range contents);

#endif
