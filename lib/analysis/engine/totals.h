/* SPDX-License-Identifier: MIT */
/* The time spent in each call and zone, on any thread. */
#ifndef KATRA_ANALYSIS_ENGINE_TOTALS_H
#define KATRA_ANALYSIS_ENGINE_TOTALS_H

#include "analysis/result.h"
#include "analysis/timeline/calls.h"

/* Ready when zeroed and given its dictionary. */
struct call_totals {
	struct dictionary *dictionary;
	struct map calls;
};

void call_totals_add(struct call_totals *totals, const struct scope *scope, uint64_t duration);
void call_totals_add_sum(struct call_totals *totals, const struct scope *scope,
			 const struct katra_sum_payload *sum);
void call_totals_finish(struct call_totals *totals, struct analysis *analysis);

#endif
