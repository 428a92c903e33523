// SPDX-License-Identifier: MIT
#include "analysis/memory/model.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <katra/record.h>

struct mem_map *mem_new(const char *path)
{
	struct mem_map *map = xcalloc(1, sizeof(*map));

	map->path = mem_text(map, path);
	return map;
}

static void free_pool(struct mem_pool *pool)
{
	for (size_t i = 0; i < pool->blocks.count; i++) {
		free(pool->blocks.items[i]->ranges.items);
		free(pool->blocks.items[i]);
	}
	free(pool->blocks.items);
	free(pool);
}

static void free_heap(struct mem_heap *heap)
{
	for (size_t i = 0; i < heap->pools.count; i++)
		free_pool(heap->pools.items[i]);
	free(heap->pools.items);
	free(heap);
}

void mem_free(struct mem_map *map)
{
	if (!map)
		return;
	for (size_t i = 0; i < map->heaps.count; i++)
		free_heap(map->heaps.items[i]);
	for (size_t i = 0; i < map->warnings.count; i++)
		free(map->warnings.items[i]);
	free(map->heaps.items);
	free(map->warnings.items);
	map_clear(&map->texts, free);
	free(map);
}

const char *mem_text(struct mem_map *map, const char *text)
{
	uint64_t key;
	char *kept;

	if (!text || !*text)
		return NULL;
	for (key = katra_hash(text, strlen(text)); (kept = map_get(&map->texts, key)); key++) {
		if (!strcmp(kept, text))
			return kept;
	}
	kept = xstrdup(text);
	map_put(&map->texts, key, kept);
	return kept;
}

const char *mem_format(struct mem_map *map, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return mem_text(map, text) ?: "";
}

struct mem_heap *mem_add_heap(struct mem_map *map, const char *name)
{
	struct mem_heap *heap = xcalloc(1, sizeof(*heap));

	heap->name = name;
	heap->flags = "";
	*vector_add(&map->heaps) = heap;
	return heap;
}

struct mem_pool *mem_add_pool(struct mem_heap *heap, const char *memory_type, const char *name)
{
	struct mem_pool *pool = xcalloc(1, sizeof(*pool));

	pool->memory_type = memory_type;
	pool->name = name;
	pool->flags = "";
	pool->serial = heap->pools.count;
	*vector_add(&heap->pools) = pool;
	return pool;
}

struct mem_block *mem_add_block(struct mem_pool *pool, const char *id, uint64_t size)
{
	struct mem_block *block = xcalloc(1, sizeof(*block));

	block->id = id;
	block->size = size;
	*vector_add(&pool->blocks) = block;
	return block;
}

bool mem_add_range(struct mem_block *block, const struct mem_range *range)
{
	if (range->offset > block->size || range->size > block->size - range->offset)
		return false;
	*vector_add(&block->ranges) = *range;
	return true;
}

void mem_add_dedicated(struct mem_pool *pool, const struct mem_range *range)
{
	struct mem_range *added;

	if (!pool->dedicated) {
		pool->dedicated = mem_add_block(pool, "dedicated", 0);
		pool->dedicated->dedicated = true;
	}
	added = vector_add(&pool->dedicated->ranges);
	*added = *range;
	/* Should this wrap, mem_finish() refuses the sum of the sizes. */
	added->offset = pool->dedicated->size;
	pool->dedicated->size += range->size;
}

size_t mem_heap_count(const struct mem_map *map)
{
	size_t count = 0;

	for (size_t i = 0; i < map->heaps.count; i++)
		count += !map->heaps.items[i]->implied;
	return count;
}

bool mem_next_block(const struct mem_map *map, struct mem_cursor *at)
{
	for (; at->heap_at < map->heaps.count; at->heap_at++, at->pool_at = 0) {
		at->heap = map->heaps.items[at->heap_at];
		for (; at->pool_at < at->heap->pools.count; at->pool_at++, at->block_at = 0) {
			at->pool = at->heap->pools.items[at->pool_at];
			if (at->block_at < at->pool->blocks.count) {
				at->block = at->pool->blocks.items[at->block_at++];
				return true;
			}
		}
	}
	return false;
}
