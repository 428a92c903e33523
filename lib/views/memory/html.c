// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "analysis/memory/labels.h"
#include "views/memory/views.h"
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

static void put_block(struct json_writer *json, const struct mem_map *map,
		      const struct mem_cursor *at, struct text_table *table)
{
	const struct mem_block *block = at->block;
	size_t flags = index_of(table, at->pool->flags);

	json_break_line(json);
	json_begin_object(json, NULL);
	json_put_uint(json, "heap", at->heap_at);
	JSON_PUT_MEMBER(json, block, size);
	json_put_uint(json, "used", block->sums.used_bytes);
	JSON_PUT_MEMBER(json, block, dedicated);
	JSON_PUT_MEMBER(json, block, rows);
	json_put_uint(json, "label", index_of(table, mem_block_label(at).text));
	json_put_uint(json, "flags", flags);
	json_begin_array(json, "ranges");
	for (size_t i = 0; i < block->ranges.count; i++) {
		const struct mem_range *range = &block->ranges.items[i];
		size_t data = index_of(table, range->data);
		size_t usage = index_of(table, mem_usage_label(map->api, range).text);

		json_begin_array(json, NULL);
		json_put_uint(json, NULL, range->offset);
		json_put_uint(json, NULL, range->size);
		json_put_uint(json, NULL, range->type);
		json_put_uint(json, NULL, range->row);
		json_put_uint(json, NULL, index_of(table, range->name));
		json_put_uint(json, NULL, usage);
		json_put_uint(json, NULL, data);
		json_end_array(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void put_blocks(struct json_writer *json, const struct mem_map *map)
{
	struct text_table table = { .store = mem_new(NULL) };
	struct mem_cursor at = {};

	json_begin_array(json, "blocks");
	while (mem_next_block(map, &at))
		put_block(json, map, &at, &table);
	json_end_array(json);
	json_begin_array(json, "texts");
	json_put_text(json, NULL, "");
	for (size_t i = 0; i < table.texts.count; i++)
		json_put_text(json, NULL, table.texts.items[i]);
	json_end_array(json);
	free(table.texts.items);
	map_clear(&table.indices, free);
	mem_free(table.store);
}

void mem_print_html(FILE *out, const struct mem_map *map)
{
	const struct web_page page = { map_css, map_body, map_script };
	char *title = xasprintf("GPU memory: %s", map->path);
	struct json_writer json;

	web_page_begin(out, &page, title);
	json_begin_document(&json, out, JSON_COMPACT);
	mem_json_origin(&json, map);
	json_begin_array(&json, "types");
	for (int type = 0; type < MEM_TYPES; type++)
		json_put_text(&json, NULL, mem_type_name(type));
	json_end_array(&json);
	json_begin_array(&json, "heaps");
	for (size_t i = 0; i < map->heaps.count; i++) {
		json_begin_object(&json, NULL);
		mem_json_heap(&json, map, map->heaps.items[i]);
		json_end_object(&json);
	}
	json_end_array(&json);
	put_blocks(&json, map);
	json_end_document(&json);
	web_page_end(out, &page);
	free(title);
}
