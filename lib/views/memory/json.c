// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>

#include "views/memory/digest.h"
#include "analysis/memory/labels.h"
#include "views/memory/views.h"

static void begin_line_object(struct json_writer *json)
{
	json_break_line(json);
	json_begin_object(json, NULL);
}

static void put_if_known(struct json_writer *json, const char *key, bool known, uint64_t value)
{
	if (known)
		json_put_uint(json, key, value);
	else
		json_put_null(json, key);
}

/* It can be beyond the range of int64_t. */
static void put_change(struct json_writer *json, const char *key, uint64_t now, uint64_t before)
{
	json_put_number(json, key, "%s%" PRIu64, now < before ? "-" : "",
			MAX(now, before) - MIN(now, before));
}

static void put_figures(struct json_writer *json, const struct mem_sums *sums)
{
	for (const struct mem_figure *figure = mem_figures; figure->key; figure++)
		json_put_uint(json, figure->key, mem_figure_of(figure, sums));
}

static void put_fragmentation(struct json_writer *json, const struct mem_sums *sums, bool summary)
{
	if (summary)
		json_put_null(json, "fragmentation");
	else
		json_put_number(json, "fragmentation", "%.4f", mem_fragmentation(sums));
}

static void put_sums(struct json_writer *json, const struct mem_sums *sums, bool summary)
{
	json_begin_object(json, "totals");
	put_figures(json, sums);
	json_end_object(json);
	put_fragmentation(json, sums, summary);
}

void mem_json_origin(struct json_writer *json, const struct mem_map *map)
{
	json_begin_object(json, "totals");
	json_put_uint(json, "heaps", mem_heap_count(map));
	put_figures(json, &map->sums);
	json_end_object(json);
	json_break_line(json);
	json_put_text(json, "source", map->source);
	json_put_text(json, "gpu", map->gpu);
	json_put_text(json, "moment", map->moment);
	json_put_bool(json, "summary", map->summary);
	put_fragmentation(json, &map->sums, map->summary);
	json_begin_array(json, "warnings");
	for (size_t i = 0; i < map->warnings.count; i++)
		json_put_text(json, NULL, map->warnings.items[i]);
	json_end_array(json);
}

void mem_json_heap(struct json_writer *json, const struct mem_map *map, const struct mem_heap *heap)
{
	json_put_text(json, "name", heap->name);
	json_put_text(json, "flags", heap->flags);
	put_if_known(json, "size_bytes", heap->size, heap->size);
	put_if_known(json, "budget_bytes", heap->budget, heap->budget);
	put_if_known(json, "usage_bytes", heap->usage, heap->usage);
	put_sums(json, &heap->sums, map->summary);
}

static void put_range_members(struct json_writer *json, const struct mem_block *block,
			      const struct mem_range *range)
{
	json_put_text(json, "name", range->name);
	json_put_text(json, "type", mem_type_name(range->type));
	put_if_known(json, "offset", !block->dedicated, range->offset);
	JSON_PUT_MEMBER(json, range, size);
	JSON_PUT_MEMBER(json, range, usage);
	json_put_bool(json, "aliased", range->row);
	if (range->data)
		json_put_text(json, "data", range->data);
}

static void put_ranges(struct json_writer *json, const char *key, const struct mem_block *block)
{
	json_begin_array(json, key);
	for (size_t i = 0; block && i < block->ranges.count; i++) {
		begin_line_object(json);
		put_range_members(json, block, &block->ranges.items[i]);
		json_end_object(json);
	}
	json_end_array(json);
}

static void put_pool(struct json_writer *json, const struct mem_pool *pool)
{
	begin_line_object(json);
	json_put_text(json, "memory_type", pool->memory_type);
	json_put_text(json, "name", pool->name);
	json_put_text(json, "flags", pool->flags);
	put_sums(json, &pool->sums, false);
	json_begin_array(json, "blocks");
	for (size_t i = 0; i < pool->sums.blocks; i++) {
		const struct mem_block *block = pool->blocks.items[i];

		begin_line_object(json);
		json_put_text(json, "id", block->id);
		JSON_PUT_MEMBER(json, block, size);
		put_sums(json, &block->sums, false);
		put_ranges(json, "ranges", block);
		json_end_object(json);
	}
	json_end_array(json);
	put_ranges(json, "dedicated", pool->dedicated);
	json_end_object(json);
}

static void put_heaps(struct json_writer *json, const struct mem_map *map)
{
	json_break_line(json);
	json_begin_array(json, "heaps");
	for (size_t i = 0; i < map->heaps.count; i++) {
		const struct mem_heap *heap = map->heaps.items[i];

		begin_line_object(json);
		mem_json_heap(json, map, heap);
		json_begin_array(json, "pools");
		for (size_t at = 0; at < heap->pools.count; at++) {
			const struct mem_pool *pool = heap->pools.items[at];

			if (pool->name || pool->blocks.count)
				put_pool(json, pool);
		}
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
}

static void put_largest(struct json_writer *json, const struct mem_map *map, size_t top)
{
	mem_entries entries = mem_largest(map, false, top);

	json_break_line(json);
	json_begin_array(json, "largest");
	for (size_t i = 0; i < entries.count; i++) {
		const struct mem_entry *entry = &entries.items[i];

		begin_line_object(json);
		put_range_members(json, entry->at.block, entry->range);
		json_put_text(json, "block", mem_block_label(&entry->at).text);
		json_end_object(json);
	}
	json_end_array(json);
	free(entries.items);
}

static void put_groups(struct json_writer *json, const char *key, mem_groups groups)
{
	json_break_line(json);
	json_begin_array(json, key);
	for (size_t i = 0; i < groups.count; i++) {
		const struct mem_group *group = &groups.items[i];

		begin_line_object(json);
		json_put_text(json, "name", group->name);
		put_change(json, "allocations", group->now.allocations, group->before.allocations);
		put_change(json, "bytes", group->now.bytes, group->before.bytes);
		json_end_object(json);
	}
	json_end_array(json);
	free(groups.items);
}

static void put_growth(struct json_writer *json, const struct mem_map *map,
		       const struct mem_map *before)
{
	json_break_line(json);
	json_begin_object(json, "before");
	mem_json_origin(json, before);
	json_end_object(json);
	json_break_line(json);
	json_begin_object(json, "growth");
	json_begin_object(json, "totals");
	put_change(json, "heaps", mem_heap_count(map), mem_heap_count(before));
	for (const struct mem_figure *figure = mem_figures; figure->key; figure++)
		put_change(json, figure->key, mem_figure_of(figure, &map->sums),
			   mem_figure_of(figure, &before->sums));
	json_end_object(json);
	put_groups(json, "by_heap", mem_group(map, before, MEM_BY_HEAP));
	if (!map->summary && !before->summary) {
		put_groups(json, "by_type", mem_group(map, before, MEM_BY_TYPE));
		put_groups(json, "by_name", mem_group(map, before, MEM_BY_NAME));
	}
	json_end_object(json);
}

void mem_print_json(FILE *out, const struct mem_map *map, const struct mem_map *before, size_t top)
{
	struct json_writer json;

	json_begin_document(&json, out, JSON_SPACED);
	mem_json_origin(&json, map);
	if (before)
		put_growth(&json, map, before);
	put_groups(&json, "by_type", mem_group(map, NULL, MEM_BY_TYPE));
	put_groups(&json, "by_name", mem_group(map, NULL, MEM_BY_NAME));
	put_largest(&json, map, top);
	put_heaps(&json, map);
	json_end_document(&json);
}
