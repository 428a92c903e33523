// SPDX-License-Identifier: MIT
#include "views/memory/digest.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/memory/labels.h"

const struct mem_figure mem_figures[] = {
	{ "blocks", "blocks", offsetof(struct mem_sums, blocks) },
	{ "dedicated", "dedicated", offsetof(struct mem_sums, dedicated) },
	{ "allocations", "allocations", offsetof(struct mem_sums, allocations) },
	{ "free_ranges", "free ranges", offsetof(struct mem_sums, free_ranges) },
	{ "used_bytes", "used", offsetof(struct mem_sums, used_bytes), true },
	{ "unused_bytes", "unused", offsetof(struct mem_sums, unused_bytes), true },
	{ "largest_free_bytes", "largest free", offsetof(struct mem_sums, largest_free_bytes),
	  true },
	{ "named", "named", offsetof(struct mem_sums, named) },
	{ "aliased", "aliased", offsetof(struct mem_sums, aliased) },
	{},
};

static void add(mem_groups *groups, const char *name, bool before, struct mem_amount amount)
{
	struct mem_group *group = vector_add(groups);

	*group = (struct mem_group){ .name = name };
	*(before ? &group->before : &group->now) = amount;
}

static void collect(mem_groups *groups, const struct mem_map *map, enum mem_grouping by,
		    bool before)
{
	struct mem_cursor at = {};

	for (size_t i = 0; by == MEM_BY_HEAP && i < map->heaps.count; i++) {
		const struct mem_heap *heap = map->heaps.items[i];

		add(groups, heap->name, before,
		    (struct mem_amount){ heap->sums.allocations, mem_held_bytes(&heap->sums) });
	}
	while (by != MEM_BY_HEAP && mem_next_block(map, &at)) {
		for (size_t i = 0; i < at.block->ranges.count; i++) {
			const struct mem_range *range = &at.block->ranges.items[i];

			if (range->type != MEM_FREE)
				add(groups,
				    by == MEM_BY_NAME ? range->name : mem_type_name(range->type),
				    before, (struct mem_amount){ 1, range->size });
		}
	}
}

static int by_name(const void *left, const void *right)
{
	const struct mem_group *a = left, *b = right;

	return a->name == b->name ? 0 : strcmp(a->name ?: "", b->name ?: "");
}

static int by_growth(const void *left, const void *right)
{
	const struct mem_group *a = left, *b = right;

	return ORDER((__int128)b->now.bytes - b->before.bytes, (__int128)a->now.bytes - a->before.bytes) ?:
		       by_name(a, b);
}

static void add_amount(struct mem_amount *sum, const struct mem_amount *more)
{
	sum->allocations += more->allocations;
	sum->bytes += more->bytes;
}

mem_groups mem_group(const struct mem_map *map, const struct mem_map *before, enum mem_grouping by)
{
	mem_groups groups = {};
	size_t kept = 0;

	collect(&groups, map, by, false);
	if (before)
		collect(&groups, before, by, true);
	vector_sort(&groups, by_name);
	for (size_t i = 0; i < groups.count;) {
		struct mem_group sum = groups.items[i];

		while (++i < groups.count && !by_name(&sum, &groups.items[i])) {
			add_amount(&sum.now, &groups.items[i].now);
			add_amount(&sum.before, &groups.items[i].before);
		}
		if (memcmp(&sum.now, &sum.before, sizeof(sum.now)) != 0)
			groups.items[kept++] = sum;
	}
	groups.count = kept;
	vector_sort(&groups, by_growth);
	return groups;
}

static int by_size(const void *left, const void *right)
{
	const struct mem_entry *a = left, *b = right;

	return ORDER(b->range->size, a->range->size)	     ?:
		       ORDER(a->at.heap_at, b->at.heap_at)   ?:
		       ORDER(a->at.pool_at, b->at.pool_at)   ?:
		       ORDER(a->at.block_at, b->at.block_at) ?:
							       ORDER(a->range, b->range);
}

mem_entries mem_largest(const struct mem_map *map, bool only_aliased, size_t limit)
{
	struct mem_cursor at = {};
	mem_entries entries = {};

	while (mem_next_block(map, &at)) {
		for (size_t i = 0; i < at.block->ranges.count; i++) {
			const struct mem_range *range = &at.block->ranges.items[i];

			if (range->type != MEM_FREE && (range->row || !only_aliased))
				*vector_add(&entries) = (struct mem_entry){ range, at };
		}
	}
	vector_sort(&entries, by_size);
	entries.count = MIN(entries.count, limit);
	return entries;
}
