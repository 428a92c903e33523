// SPDX-License-Identifier: MIT
/* mem_finish(): from the ranges as a source listed them to ordered rows and sums. */
#include <stdlib.h>
#include <string.h>

#include "analysis/memory/model.h"

struct row_end {
	uint64_t end;
	uint32_t row;
};

/* A binary heap: the row that is free soonest comes first. */
typedef VECTOR(struct row_end) row_queue;

static uint64_t end_of(const struct mem_range *range)
{
	return range->offset + range->size;
}

static int by_offset(const void *left, const void *right)
{
	const struct mem_range *a = left, *b = right;

	return ORDER(a->offset, b->offset)     ?:
		       ORDER(b->size, a->size) ?:
		       strcmp(a->name ?: "", b->name ?: "") ?:
		       ORDER(a->type, b->type);
}

static uint32_t open_row(row_queue *rows, uint64_t end)
{
	size_t at = rows->count;

	vector_reserve(rows, at + 1);
	for (; at && rows->items[(at - 1) / 2].end > end; at = (at - 1) / 2)
		rows->items[at] = rows->items[(at - 1) / 2];
	rows->items[at] = (struct row_end){ end, ++rows->count };
	return rows->count;
}

static uint32_t reuse_row(row_queue *rows, uint64_t end)
{
	struct row_end *items = rows->items, moved = { end, items[0].row };
	size_t at = 0;

	for (size_t child = 1; child < rows->count; at = child, child = 2 * at + 1) {
		child += child + 1 < rows->count && items[child + 1].end < items[child].end;
		if (items[child].end >= end)
			break;
		items[at] = items[child];
	}
	items[at] = moved;
	return moved.row;
}

/* In offset order, a range that overlaps any earlier one overlaps the one that reaches furthest. */
static void find_aliases(struct mem_block *block)
{
	struct mem_range *furthest = NULL;
	row_queue rows = {};

	for (size_t i = 0; i < block->ranges.count; i++) {
		struct mem_range *range = &block->ranges.items[i];

		if (range->type == MEM_FREE || !range->size)
			continue;
		if (furthest && range->offset < end_of(furthest))
			range->row = furthest->row = 1;
		if (!furthest || end_of(range) > end_of(furthest))
			furthest = range;
	}
	for (size_t i = 0; i < block->ranges.count; i++) {
		struct mem_range *range = &block->ranges.items[i];

		if (range->row && rows.count && rows.items[0].end <= range->offset)
			range->row = reuse_row(&rows, end_of(range));
		else if (range->row)
			range->row = open_row(&rows, end_of(range));
	}
	block->rows = rows.count + 1;
	free(rows.items);
}

static void add_gap(struct mem_block *block, uint64_t start, uint64_t end)
{
	if (start < end)
		mem_add_range(block, &(struct mem_range){ .offset = start, .size = end - start });
}

static void find_free_ranges(struct mem_block *block)
{
	struct mem_range *listed = block->ranges.items;
	size_t count = block->ranges.count;
	uint64_t covered = 0;

	memset(&block->ranges, 0, sizeof(block->ranges));
	for (size_t i = 0; i < count; i++) {
		if (listed[i].size) {
			add_gap(block, covered, listed[i].offset);
			covered = MAX(covered, listed[i].type == MEM_FREE ? listed[i].offset :
									    end_of(&listed[i]));
		}
		if (listed[i].type != MEM_FREE)
			mem_add_range(block, &listed[i]);
	}
	add_gap(block, covered, block->size);
	free(listed);
}

static void sum_block(struct mem_block *block)
{
	struct mem_sums *sums = &block->sums;

	for (size_t i = 0; i < block->ranges.count; i++) {
		const struct mem_range *range = &block->ranges.items[i];

		if (range->type == MEM_FREE) {
			sums->free_ranges++;
			sums->unused_bytes += range->size;
			sums->largest_free_bytes = MAX(sums->largest_free_bytes, range->size);
			continue;
		}
		sums->allocations++;
		sums->allocation_bytes += range->size;
		sums->named += range->name != NULL;
		sums->aliased += range->row > 0;
	}
	sums->blocks = !block->dedicated;
	sums->dedicated = block->dedicated ? sums->allocations : 0;
	sums->used_bytes = block->size - sums->unused_bytes;
	sums->scattered_bytes = sums->unused_bytes - sums->largest_free_bytes;
}

static void add_sums(struct mem_sums *sums, const struct mem_sums *more)
{
	sums->blocks += more->blocks;
	sums->dedicated += more->dedicated;
	sums->allocations += more->allocations;
	sums->free_ranges += more->free_ranges;
	sums->used_bytes += more->used_bytes;
	sums->unused_bytes += more->unused_bytes;
	sums->largest_free_bytes = MAX(sums->largest_free_bytes, more->largest_free_bytes);
	sums->named += more->named;
	sums->aliased += more->aliased;
	sums->allocation_bytes += more->allocation_bytes;
	sums->scattered_bytes += more->scattered_bytes;
}

static int by_block_id(const void *left, const void *right)
{
	const struct mem_block *a = *(struct mem_block *const *)left;
	const struct mem_block *b = *(struct mem_block *const *)right;

	return ORDER(a->dedicated, b->dedicated) ?: strverscmp(a->id, b->id);
}

static int by_pool_name(const void *left, const void *right)
{
	const struct mem_pool *a = *(struct mem_pool *const *)left;
	const struct mem_pool *b = *(struct mem_pool *const *)right;

	return strverscmp(a->memory_type, b->memory_type) ?:
		       strverscmp(a->name ?: "", b->name ?: "") ?:
		       ORDER(a->serial, b->serial);
}

static int by_heap_name(const void *left, const void *right)
{
	const struct mem_heap *a = *(struct mem_heap *const *)left;
	const struct mem_heap *b = *(struct mem_heap *const *)right;

	return ORDER(a->implied, b->implied) ?: strverscmp(a->name, b->name);
}

static void finish_pool(struct mem_pool *pool)
{
	vector_sort(&pool->blocks, by_block_id);
	for (size_t i = 0; i < pool->blocks.count; i++) {
		struct mem_block *block = pool->blocks.items[i];

		vector_sort(&block->ranges, by_offset);
		find_aliases(block);
		find_free_ranges(block);
		sum_block(block);
		add_sums(&pool->sums, &block->sums);
	}
}

static void finish_heap(struct mem_heap *heap)
{
	vector_sort(&heap->pools, by_pool_name);
	for (size_t i = 0; i < heap->pools.count; i++) {
		finish_pool(heap->pools.items[i]);
		add_sums(&heap->sums, &heap->pools.items[i]->sums);
	}
}

/* After this, no sum of sizes that a view makes can wrap. */
static bool sizes_fit(const struct mem_map *map)
{
	uint64_t held = 0, allocated = 0;
	struct mem_cursor at = {};

	while (mem_next_block(map, &at)) {
		if (__builtin_add_overflow(held, at.block->size, &held))
			return false;
		for (size_t i = 0; i < at.block->ranges.count; i++) {
			const struct mem_range *range = &at.block->ranges.items[i];

			if (range->type != MEM_FREE &&
			    __builtin_add_overflow(allocated, range->size, &allocated))
				return false;
		}
	}
	return true;
}

int mem_finish(struct mem_map *map, struct error *error)
{
	if (!sizes_fit(map))
		return fail(error, "cannot read %s: its sizes add up to 2^64 bytes or more",
			    map->path);
	vector_sort(&map->heaps, by_heap_name);
	for (size_t i = 0; i < map->heaps.count && !map->summary; i++) {
		finish_heap(map->heaps.items[i]);
		add_sums(&map->sums, &map->heaps.items[i]->sums);
	}
	return 0;
}
