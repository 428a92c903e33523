/* SPDX-License-Identifier: MIT */
/*
 * Reads several traces of one recording, such as its snapshots, as one trace. Where they overlap
 * each event comes once, and the time between two of them is a `lost` event.
 */
#ifndef KATRA_TRACE_JOIN_H
#define KATRA_TRACE_JOIN_H

#include "trace/reader.h"

/* All traces of one recording have the same value for this, and no others do. */
#define RECORDING_PROPERTY "recording"

struct join_part {
	char *path;
	struct ktr_summary summary;
	uint64_t identity; /* a hash of what tells its recording */
	bool has_id; /* otherwise it is older than RECORDING_PROPERTY */
};

/* Opens the trace only for a moment, since there may be thousands. */
int join_part_read(struct join_part *part, const char *path, struct error *error);
bool is_same_recording(const struct join_part *a, const struct join_part *b);
bool is_part_of(const struct join_part *part, const char *recording);

/* Empty when zeroed. The caller adds the parts, in any order, and fills in `open`. */
struct join {
	VECTOR(struct join_part) parts;
	struct ktr_reader *(*open)(void *context, const char *path, struct error *error);
	void *context;
	bool failed; /* a part could not be opened, and the trace ended before it */
	struct error error;

	size_t next_part;
	struct ktr_reader *part;
	size_t next_chunk;
	struct ktr_chunk *chunk;
	bool adding; /* the part has got beyond those before it */
	uint64_t covered_ns;
};

/* Returns NULL if it has failed. Close the reader before join_free(). */
struct ktr_reader *join_open(struct join *join);
void join_free(struct join *join);

#endif
