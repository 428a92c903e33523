/* SPDX-License-Identifier: MIT */
/*
 * What the page knows about explained frames, within a size. The worst few of each cause come
 * first, so that a rare cause is not crowded out, and then the worst of all.
 */
#ifndef KATRA_REPORT_DETAILS_H
#define KATRA_REPORT_DETAILS_H

#include "analysis/analysis.h"
#include "util/json.h"

#define DETAIL_ACTIVITIES 2000
#define DETAILS_PER_CAUSE 10
/* A cause's hitches during play are a group, and its others another. */
#define DETAIL_GROUPS (2 * CAUSE_COUNT)

/* Empty when zeroed, but for the reader. */
struct details {
	struct ktr_reader *reader;
	VECTOR(struct detail) kept;
	size_t bytes;
	/* A hitch that lost no more than this would not keep that part. */
	uint64_t words_floor_ns, threads_floor_ns;
	uint64_t worst_ns[DETAIL_GROUPS][DETAILS_PER_CAUSE]; /* the greatest losses, in any order */
	VECTOR(const char *) advice; /* each text once; a frame gives its index */
};

void details_add(struct details *details, const struct hitch *hitch, bool chosen);

/* Writes the array @key, worst first, and the array "advice". Frees everything. */
void details_finish(struct details *details, struct json_writer *json, const char *key);

#endif
