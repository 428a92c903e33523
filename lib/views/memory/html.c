// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/memory/labels.h"
#include "views/memory/views.h"
#include "util/text.h"
#include "views/web/page.h"

WEB_ASSET(map_css, "lib/views/memory/page/map.css");
WEB_ASSET(map_body, "lib/views/memory/page/map.html");
WEB_ASSET(map_script, "lib/views/memory/page/map.js");

/* Ranges refer to their texts by index, as most of them repeat. Index 0 is the empty text. */
struct text_table {
	struct mem_map *store;
	struct map indices;
	VECTOR(const char *) texts;
};

static size_t index_of(struct text_table *table, const char *text)
{
	size_t *index;

	text = mem_text(table->store, text);
	if (!text)
		return 0;
	index = map_get_or_add(&table->indices, (uintptr_t)text, sizeof(*index));
	if (!*index) {
		*vector_add(&table->texts) = text;
		*index = table->texts.count;
	}
	return *index;
}

static void print_block(FILE *out, const struct mem_map *map, const struct mem_cursor *at,
			struct text_table *table)
{
	const struct mem_block *block = at->block;

	fprintf(out,
		"\n{\"heap\":%zu,\"size\":%" PRIu64 ",\"used\":%" PRIu64
		",\"dedicated\":%d,\"rows\":%u,"
		"\"label\":%zu,\"flags\":%zu,\"ranges\":[",
		at->heap_at, block->size, block->sums.used_bytes, block->dedicated, block->rows,
		index_of(table, mem_block_label(at).text), index_of(table, at->pool->flags));
	for (size_t i = 0; i < block->ranges.count; i++) {
		const struct mem_range *range = &block->ranges.items[i];

		fprintf(out, "%s[%" PRIu64 ",%" PRIu64 ",%u,%u,%zu,%zu,%zu]", i ? "," : "",
			range->offset, range->size, range->type, range->row,
			index_of(table, range->name),
			index_of(table, mem_usage_label(map->api, range).text),
			index_of(table, range->data));
	}
	fputs("]}", out);
}

static void print_blocks(FILE *out, const struct mem_map *map)
{
	struct text_table table = { .store = mem_new(NULL) };
	struct mem_cursor at = {};

	fputs(",\"blocks\":[", out);
	for (const char *separator = ""; mem_next_block(map, &at); separator = ",") {
		fputs(separator, out);
		print_block(out, map, &at, &table);
	}
	fputs("],\"texts\":[\"\"", out);
	for (size_t i = 0; i < table.texts.count; i++) {
		fputc(',', out);
		print_json_string(out, table.texts.items[i]);
	}
	fputc(']', out);
	free(table.texts.items);
	map_clear(&table.indices, free);
	mem_free(table.store);
}

void mem_print_html(FILE *out, const struct mem_map *map)
{
	const struct web_page page = { map_css, map_body, map_script };
	char *title = xasprintf("GPU memory: %s", map->path);

	web_page_begin(out, &page, title);
	fputc('{', out);
	mem_json_origin(out, map);
	fputs(",\"types\":[", out);
	for (int type = 0; type < MEM_TYPES; type++)
		fprintf(out, "%s\"%s\"", type ? "," : "", mem_type_name(type));
	fputs("],\"heaps\":[", out);
	for (size_t i = 0; i < map->heaps.count; i++) {
		fputs(i ? ",{" : "{", out);
		mem_json_heap(out, map, map->heaps.items[i]);
		fputc('}', out);
	}
	fputc(']', out);
	print_blocks(out, map);
	fputc('}', out);
	web_page_end(out, &page);
	free(title);
}
