/* SPDX-License-Identifier: MIT */
/* The rankings and comparisons that the text and the JSON both show. */
#ifndef KATRA_MEMORY_DIGEST_H
#define KATRA_MEMORY_DIGEST_H

#include "analysis/memory/model.h"

enum mem_grouping {
	MEM_BY_HEAP,
	MEM_BY_TYPE,
	MEM_BY_NAME
};

struct mem_amount {
	uint64_t allocations;
	uint64_t bytes; /* of a heap: what its blocks hold, used or not */
};

struct mem_group {
	const char *name; /* NULL for the allocations that have none */
	struct mem_amount now, before;
};

typedef VECTOR(struct mem_group) mem_groups;

/* Largest first. With @before, only the groups that changed, and those that grew most first. */
mem_groups mem_group(const struct mem_map *map, const struct mem_map *before, enum mem_grouping by);

struct mem_entry {
	const struct mem_range *range;
	struct mem_cursor at;
};

typedef VECTOR(struct mem_entry) mem_entries;

/* The @limit largest allocations, or aliased allocations, largest first. */
mem_entries mem_largest(const struct mem_map *map, bool only_aliased, size_t limit);

/* A field of struct mem_sums. */
struct mem_figure {
	const char *key; /* in JSON */
	const char *label;
	size_t offset;
	bool bytes;
};

/* Ends with one whose key is NULL. */
extern const struct mem_figure mem_figures[];

static inline uint64_t mem_figure_of(const struct mem_figure *figure, const struct mem_sums *sums)
{
	return *(const uint64_t *)((const char *)sums + figure->offset);
}

#endif
