/* SPDX-License-Identifier: MIT */
/* Writes a .ktr file: its header and properties, chunks as they come, and at the end an index. */
#ifndef KATRA_TRACE_FILE_H
#define KATRA_TRACE_FILE_H

#include "trace/format.h"
#include "util/error.h"

struct ktr_file;

/*
 * Starts a trace on @fd, which stays the caller's. @path is for messages. @properties holds names
 * and values in turn, then NULL.
 */
struct ktr_file *ktr_file_start(int fd, const char *path, const char *const *properties);

/* After a write has failed nothing more is written, and this returns false. */
bool ktr_file_append(struct ktr_file *file, const struct ktr_chunk *chunk);

/* The ktr_sink for a struct ktr_file. */
void ktr_file_sink(void *file, struct ktr_chunk *chunk);

/* Adds properties to those that the file started with. */
void ktr_file_describe(struct ktr_file *file, const char *const *properties);

/* What a file may need for each chunk, and once, beyond the chunks and the properties' text. */
#define KTR_INDEX_BYTES_PER_CHUNK (sizeof(struct ktr_index_entry) + 1)
#define KTR_FILE_OVERHEAD 1024

/*
 * Adds @properties (may be NULL) and the index, and frees @file. Reports the first failure, and
 * leaves its cause in errno.
 */
int ktr_file_finish(struct ktr_file *file, const char *const *properties, struct error *error);

#endif
