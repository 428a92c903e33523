// SPDX-License-Identifier: MIT
/* Text from the source stands last on its line, where its width cannot upset the columns. */
#include <inttypes.h>
#include <stdlib.h>

#include "views/memory/digest.h"
#include "analysis/memory/labels.h"
#include "views/memory/views.h"
#include "util/text.h"

#define UNNAMED "(unnamed)"

static struct short_text known_bytes(uint64_t bytes)
{
	return bytes ? format_bytes(bytes) : (struct short_text){ "-" };
}

static struct short_text percent(double share)
{
	struct short_text result;

	snprintf(result.text, sizeof(result.text), "%.0f%%", MIN(share, 9999) * 100);
	return result;
}

static void end_line(FILE *out, const char *text, const char *note)
{
	fputs("  ", out);
	print_text(out, text);
	if (*note) {
		fputs(" (", out);
		print_text(out, note);
		fputc(')', out);
	}
	fputc('\n', out);
}

static void print_rest(FILE *out, uint64_t count, size_t top)
{
	if (count > top)
		fprintf(out, "  and %s more; --top shows more\n", format_count(count - top).text);
}

static void print_origin(FILE *out, const char *lead, const struct mem_map *map)
{
	fputs(lead, out);
	print_text(out, map->path);
	fputs(": ", out);
	print_text(out, mem_origin_label(map).text);
	fputc('\n', out);
}

static void print_totals(FILE *out, const struct mem_map *map)
{
	const struct mem_sums *sums = &map->sums;

	fprintf(out, "\n  held         %s; blocks: %s", format_bytes(mem_held_bytes(sums)).text,
		format_count(sums->blocks).text);
	if (!map->summary)
		fprintf(out, ", dedicated allocations: %s", format_count(sums->dedicated).text);
	fprintf(out, "\n  used         %s; allocations: %s", format_bytes(sums->used_bytes).text,
		format_count(sums->allocations).text);
	if (!map->summary)
		fprintf(out, ", named: %s, aliased: %s", format_count(sums->named).text,
			format_count(sums->aliased).text);
	fprintf(out, "\n  free         %s; ranges: %s, the largest: %s\n",
		format_bytes(sums->unused_bytes).text, format_count(sums->free_ranges).text,
		format_bytes(sums->largest_free_bytes).text);
	if (!map->summary)
		fprintf(out,
			"  fragmented   %s of the free bytes lie outside their block's largest range\n",
			percent(mem_fragmentation(sums)).text);
}

static void print_heaps(FILE *out, const struct mem_map *map)
{
	fprintf(out, "\nHeaps\n%11s%11s%11s%11s%11s%11s\n", "used", "held", "usage", "budget",
		"of budget", "size");
	for (size_t i = 0; i < map->heaps.count; i++) {
		const struct mem_heap *heap = map->heaps.items[i];
		uint64_t usage = heap->usage ?: mem_held_bytes(&heap->sums);

		fprintf(out, "%11s%11s%11s%11s%11s%11s", format_bytes(heap->sums.used_bytes).text,
			format_bytes(mem_held_bytes(&heap->sums)).text,
			known_bytes(heap->usage).text, known_bytes(heap->budget).text,
			heap->budget ? percent((double)usage / (double)heap->budget).text : "-",
			known_bytes(heap->size).text);
		if (heap->budget && usage > heap->budget)
			fputs("  OVER BUDGET:", out);
		end_line(out, heap->name, heap->flags);
	}
}

static void print_sums_heading(FILE *out, const char *title)
{
	fprintf(out, "\n%s\n%11s%11s%13s%14s%12s\n", title, "used", "held", "allocations",
		"largest free", "fragmented");
}

static void print_sums(FILE *out, const struct mem_sums *sums)
{
	fprintf(out, "%11s%11s%13s%14s%12s", format_bytes(sums->used_bytes).text,
		format_bytes(mem_held_bytes(sums)).text, format_count(sums->allocations).text,
		known_bytes(sums->largest_free_bytes).text, percent(mem_fragmentation(sums)).text);
}

static void print_pools(FILE *out, const struct mem_map *map)
{
	struct mem_cursor at = {};

	print_sums_heading(out, "Pools");
	while (mem_next_block(map, &at)) {
		if (at.block != at.pool->blocks.items[0])
			continue;
		print_sums(out, &at.pool->sums);
		end_line(out, mem_pool_label(at.pool).text, at.pool->flags);
	}
}

static void print_blocks(FILE *out, const struct mem_map *map, size_t top)
{
	struct mem_cursor at = {};

	print_sums_heading(out, "Blocks");
	while (mem_next_block(map, &at)) {
		if (at.block_at <= top || at.block->dedicated) {
			print_sums(out, &at.block->sums);
			end_line(out, mem_block_label(&at).text, "");
		} else if (at.block_at == top + 1) {
			print_rest(out, at.pool->sums.blocks, top);
		}
	}
}

static void print_largest(FILE *out, const struct mem_map *map, bool only_aliased, size_t top)
{
	mem_entries entries = mem_largest(map, only_aliased, top);

	if (entries.count)
		fprintf(out, "\n%s\n%11s%13s  type\n",
			only_aliased ? "Aliased allocations" : "Largest allocations", "size",
			"offset");
	for (size_t i = 0; i < entries.count; i++) {
		const struct mem_entry *entry = &entries.items[i];

		fprintf(out, "%11s", format_bytes(entry->range->size).text);
		if (entry->at.block->dedicated)
			fprintf(out, "%13s", "-");
		else
			fprintf(out, " %12" PRIu64, entry->range->offset);
		fprintf(out, "  %-13s", mem_type_name(entry->range->type));
		end_line(out, entry->range->name ?: UNNAMED, mem_block_label(&entry->at).text);
	}
	if (only_aliased)
		print_rest(out, map->sums.aliased, top);
	free(entries.items);
}

static void print_groups(FILE *out, const char *title, mem_groups groups, size_t top)
{
	if (groups.count)
		fprintf(out, "\n%s\n%11s%13s\n", title, "size", "allocations");
	for (size_t i = 0; i < MIN(groups.count, top); i++) {
		const struct mem_group *group = &groups.items[i];

		fprintf(out, "%11s%13s", format_bytes(group->now.bytes).text,
			format_count(group->now.allocations).text);
		end_line(out, group->name ?: UNNAMED, "");
	}
	print_rest(out, groups.count, top);
	free(groups.items);
}

void mem_print_text(FILE *out, const struct mem_map *map, size_t top)
{
	print_origin(out, "", map);
	print_totals(out, map);
	if (mem_heap_count(map))
		print_heaps(out, map);
	if (map->summary && mem_held_bytes(&map->sums))
		fputs("\nThis dump is a summary. For its blocks and allocations, write it with the detailed map.\n",
		      out);
	if (map->summary || !mem_held_bytes(&map->sums))
		return;
	print_pools(out, map);
	print_blocks(out, map, top);
	print_largest(out, map, false, top);
	print_largest(out, map, true, top);
	print_groups(out, "By type", mem_group(map, NULL, MEM_BY_TYPE), MEM_TYPES);
	if (map->sums.named)
		print_groups(out, "By name", mem_group(map, NULL, MEM_BY_NAME), top);
}

static struct short_text change(uint64_t now, uint64_t before,
				struct short_text (*format)(uint64_t))
{
	struct short_text result = { "0" };

	if (now != before)
		snprintf(result.text, sizeof(result.text), "%c%.30s", now > before ? '+' : '-',
			 format(MAX(now, before) - MIN(now, before)).text);
	return result;
}

static void print_change(FILE *out, uint64_t now, uint64_t before,
			 struct short_text (*format)(uint64_t))
{
	fprintf(out, "%12s%12s%12s", change(now, before, format).text, format(before).text,
		format(now).text);
}

static void print_changed_groups(FILE *out, const char *title, mem_groups groups, size_t top)
{
	if (groups.count)
		fprintf(out, "\n%s\n%12s%12s%12s%13s\n", title, "change", "before", "after",
			"allocations");
	for (size_t i = 0; i < MIN(groups.count, top); i++) {
		const struct mem_group *group = &groups.items[i];

		print_change(out, group->now.bytes, group->before.bytes, format_bytes);
		fprintf(out, "%13s",
			change(group->now.allocations, group->before.allocations, format_count)
				.text);
		end_line(out, group->name ?: UNNAMED, "");
	}
	print_rest(out, groups.count, top);
	free(groups.items);
}

void mem_print_growth(FILE *out, const struct mem_map *map, const struct mem_map *before,
		      size_t top)
{
	print_origin(out, "before: ", before);
	print_origin(out, "after:  ", map);
	fprintf(out, "\nTotals\n%12s%12s%12s\n", "change", "before", "after");
	for (const struct mem_figure *figure = mem_figures; figure->key; figure++) {
		print_change(out, mem_figure_of(figure, &map->sums),
			     mem_figure_of(figure, &before->sums),
			     figure->bytes ? format_bytes : format_count);
		end_line(out, figure->label, "");
	}
	print_changed_groups(out, "Held, by heap", mem_group(map, before, MEM_BY_HEAP), SIZE_MAX);
	if (map->summary || before->summary) {
		fputs("\nA summary lists no allocations, so types and names are not compared.\n",
		      out);
		return;
	}
	print_changed_groups(out, "By type", mem_group(map, before, MEM_BY_TYPE), MEM_TYPES);
	print_changed_groups(out, "By name", mem_group(map, before, MEM_BY_NAME), top);
}
