/* SPDX-License-Identifier: MIT */
/* What the page knows about explained frames, within a size: the worst keep the most. */
#ifndef KATRA_REPORT_DETAILS_H
#define KATRA_REPORT_DETAILS_H

#include "analysis/analysis.h"
#include "util/json.h"

#define DETAIL_ACTIVITIES 2000

/* Empty when zeroed, but for the reader. */
struct details {
	struct ktr_reader *reader;
	VECTOR(struct detail) kept;
	size_t bytes;
	/* A hitch that lost no more than this would not keep that part. */
	uint64_t words_floor_ns, threads_floor_ns;
};

void details_add(struct details *details, const struct hitch *hitch, bool chosen);

/* Writes a JSON array, worst first, and frees everything. */
void details_finish(struct details *details, struct json_writer *json, const char *key);

#endif
