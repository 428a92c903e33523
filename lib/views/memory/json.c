// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>

#include "views/memory/digest.h"
#include "analysis/memory/labels.h"
#include "views/memory/views.h"
#include "util/text.h"

static void print_member(FILE *out, const char *lead, const char *key, const char *text)
{
	fprintf(out, "%s\"%s\": ", lead, key);
	if (text)
		print_json_string(out, text);
	else
		fputs("null", out);
}

static void print_if_known(FILE *out, const char *key, uint64_t value)
{
	if (value)
		fprintf(out, ", \"%s\": %" PRIu64, key, value);
	else
		fprintf(out, ", \"%s\": null", key);
}

static void print_change(FILE *out, const char *key, uint64_t now, uint64_t before)
{
	fprintf(out, ", \"%s\": %s%" PRIu64, key, now < before ? "-" : "",
		MAX(now, before) - MIN(now, before));
}

static void print_figures(FILE *out, const struct mem_sums *sums)
{
	for (const struct mem_figure *figure = mem_figures; figure->key; figure++)
		fprintf(out, "%s\"%s\": %" PRIu64, figure > mem_figures ? ", " : "", figure->key,
			mem_figure_of(figure, sums));
}

static void print_sums(FILE *out, const struct mem_sums *sums, bool summary)
{
	fputs(", \"totals\": {", out);
	print_figures(out, sums);
	fputs("}, \"fragmentation\": ", out);
	if (summary)
		fputs("null", out);
	else
		fprintf(out, "%.4f", mem_fragmentation(sums));
}

void mem_json_origin(FILE *out, const struct mem_map *map)
{
	fprintf(out, "\"totals\": {\"heaps\": %zu, ", mem_heap_count(map));
	print_figures(out, &map->sums);
	print_member(out, "},\n", "source", map->source);
	print_member(out, ", ", "gpu", map->gpu);
	print_member(out, ", ", "moment", map->moment);
	if (map->summary)
		fputs(", \"summary\": true, \"fragmentation\": null", out);
	else
		fprintf(out, ", \"summary\": false, \"fragmentation\": %.4f",
			mem_fragmentation(&map->sums));
	fputs(", \"warnings\": [", out);
	for (size_t i = 0; i < map->warnings.count; i++) {
		fputs(i ? ", " : "", out);
		print_json_string(out, map->warnings.items[i]);
	}
	fputc(']', out);
}

void mem_json_heap(FILE *out, const struct mem_map *map, const struct mem_heap *heap)
{
	print_member(out, "", "name", heap->name);
	print_member(out, ", ", "flags", heap->flags);
	print_if_known(out, "size_bytes", heap->size);
	print_if_known(out, "budget_bytes", heap->budget);
	print_if_known(out, "usage_bytes", heap->usage);
	print_sums(out, &heap->sums, map->summary);
}

/* Leaves the object open. */
static void print_range(FILE *out, const struct mem_block *block, const struct mem_range *range)
{
	print_member(out, "\n{", "name", range->name);
	print_member(out, ", ", "type", mem_type_name(range->type));
	if (block->dedicated)
		fputs(", \"offset\": null", out);
	else
		fprintf(out, ", \"offset\": %" PRIu64, range->offset);
	fprintf(out, ", \"size\": %" PRIu64 ", \"usage\": %" PRIu64 ", \"aliased\": %s",
		range->size, range->usage, range->row ? "true" : "false");
	if (range->data)
		print_member(out, ", ", "data", range->data);
}

static void print_ranges(FILE *out, const char *key, const struct mem_block *block)
{
	fprintf(out, ", \"%s\": [", key);
	for (size_t i = 0; block && i < block->ranges.count; i++) {
		fputs(i ? "," : "", out);
		print_range(out, block, &block->ranges.items[i]);
		fputc('}', out);
	}
	fputc(']', out);
}

static void print_pool(FILE *out, const struct mem_pool *pool)
{
	print_member(out, "\n{", "memory_type", pool->memory_type);
	print_member(out, ", ", "name", pool->name);
	print_member(out, ", ", "flags", pool->flags);
	print_sums(out, &pool->sums, false);
	fputs(", \"blocks\": [", out);
	for (size_t i = 0; i < pool->sums.blocks; i++) {
		const struct mem_block *block = pool->blocks.items[i];

		print_member(out, i ? ",\n{" : "\n{", "id", block->id);
		fprintf(out, ", \"size\": %" PRIu64, block->size);
		print_sums(out, &block->sums, false);
		print_ranges(out, "ranges", block);
		fputc('}', out);
	}
	fputc(']', out);
	print_ranges(out, "dedicated", pool->dedicated);
	fputc('}', out);
}

static void print_heaps(FILE *out, const struct mem_map *map)
{
	fputs(",\n\"heaps\": [", out);
	for (size_t i = 0; i < map->heaps.count; i++) {
		const struct mem_heap *heap = map->heaps.items[i];
		const char *separator = "";

		fputs(i ? ",\n{" : "\n{", out);
		mem_json_heap(out, map, heap);
		fputs(", \"pools\": [", out);
		for (size_t at = 0; at < heap->pools.count; at++) {
			const struct mem_pool *pool = heap->pools.items[at];

			if (!pool->name && !pool->blocks.count)
				continue;
			fputs(separator, out);
			print_pool(out, pool);
			separator = ",";
		}
		fputs("]}", out);
	}
	fputc(']', out);
}

static void print_largest(FILE *out, const struct mem_map *map, size_t top)
{
	mem_entries entries = mem_largest(map, false, top);

	fputs(",\n\"largest\": [", out);
	for (size_t i = 0; i < entries.count; i++) {
		const struct mem_entry *entry = &entries.items[i];

		fputs(i ? "," : "", out);
		print_range(out, entry->at.block, entry->range);
		print_member(out, ", ", "block", mem_block_label(&entry->at).text);
		fputc('}', out);
	}
	fputc(']', out);
	free(entries.items);
}

static void print_groups(FILE *out, const char *key, mem_groups groups)
{
	fprintf(out, ",\n\"%s\": [", key);
	for (size_t i = 0; i < groups.count; i++) {
		const struct mem_group *group = &groups.items[i];

		print_member(out, i ? ",\n{" : "\n{", "name", group->name);
		print_change(out, "allocations", group->now.allocations, group->before.allocations);
		print_change(out, "bytes", group->now.bytes, group->before.bytes);
		fputc('}', out);
	}
	fputc(']', out);
	free(groups.items);
}

static void print_growth(FILE *out, const struct mem_map *map, const struct mem_map *before)
{
	fputs(",\n\"before\": {", out);
	mem_json_origin(out, before);
	fprintf(out, "},\n\"growth\": {\"totals\": {\"heaps\": %zd",
		(ssize_t)(mem_heap_count(map) - mem_heap_count(before)));
	for (const struct mem_figure *figure = mem_figures; figure->key; figure++)
		print_change(out, figure->key, mem_figure_of(figure, &map->sums),
			     mem_figure_of(figure, &before->sums));
	fputc('}', out);
	print_groups(out, "by_heap", mem_group(map, before, MEM_BY_HEAP));
	if (!map->summary && !before->summary) {
		print_groups(out, "by_type", mem_group(map, before, MEM_BY_TYPE));
		print_groups(out, "by_name", mem_group(map, before, MEM_BY_NAME));
	}
	fputc('}', out);
}

void mem_print_json(FILE *out, const struct mem_map *map, const struct mem_map *before, size_t top)
{
	fputc('{', out);
	mem_json_origin(out, map);
	if (before)
		print_growth(out, map, before);
	print_groups(out, "by_type", mem_group(map, NULL, MEM_BY_TYPE));
	print_groups(out, "by_name", mem_group(map, NULL, MEM_BY_NAME));
	print_largest(out, map, top);
	print_heaps(out, map);
	fputs("}\n", out);
}
