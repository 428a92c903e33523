/* SPDX-License-Identifier: MIT */
/* Counts every hitch, and keeps as many as fit: first with less detail, then only the worst. */
#ifndef KATRA_ANALYSIS_BLAME_HITCHES_H
#define KATRA_ANALYSIS_BLAME_HITCHES_H

#include "analysis/result.h"

/* Ready when zeroed and given its analysis. */
struct hitch_store {
	struct analysis *analysis;
	size_t bytes;
	uint64_t least_kept_ns;
};

size_t hitches_segment_limit(const struct hitch_store *store);
void hitches_add(struct hitch_store *store, struct hitch *hitch); /* takes over its memory */
void hitches_finish(struct hitch_store *store);

void tally_add(struct tally *tally, const struct hitch *hitch);
void tally_sort(struct tally *tally);

#endif
