/* SPDX-License-Identifier: MIT */
/* Appends chunks to a file from a thread of its own, so that a slow disk does not stop draining. */
#ifndef KATRA_RECORD_OUTPUT_SPOOL_H
#define KATRA_RECORD_OUTPUT_SPOOL_H

#include "trace/file.h"

struct spool;

struct spool *spool_start(struct ktr_file *file);

/* A ktr_sink. It waits when 16 MiB are queued; the lanes then fill, and count what they drop. */
void spool_sink(void *spool, struct ktr_chunk *chunk);

/* Whether a write has failed. ktr_file_finish() says why. */
bool spool_failed(const struct spool *spool);

/* Writes what is queued, and frees @spool. The file is the caller's again. */
void spool_finish(struct spool *spool);

#endif
