/* SPDX-License-Identifier: MIT */
/* The totals that a dump states, under the names of any generation of its writers. */
#ifndef KATRA_ANALYSIS_MEMORY_STATED_H
#define KATRA_ANALYSIS_MEMORY_STATED_H

#include "analysis/memory/json.h"
#include "analysis/memory/model.h"

bool has_counts(const struct json *stats);

/* Its blocks include the dedicated allocations. */
struct mem_sums stated_sums(const struct json *stats);

/* Warns of each sum of the finished @map that @total, which may be NULL, contradicts. */
void check_stated(struct mem_map *map, const struct json *total);

#endif
