/* SPDX-License-Identifier: MIT */
/*
 * GPU memory at one moment: heaps hold pools, pools hold blocks, and blocks hold ranges. A source
 * adds these and calls mem_finish(); the views only read. Every text is the source's, so a view
 * must escape it.
 */
#ifndef KATRA_ANALYSIS_MEMORY_MODEL_H
#define KATRA_ANALYSIS_MEMORY_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#include "util/alloc.h"
#include "util/error.h"
#include "util/map.h"

enum mem_api {
	MEM_VULKAN,
	MEM_D3D12
};

enum mem_type {
	MEM_FREE,
	MEM_UNKNOWN,
	MEM_BUFFER,
	MEM_IMAGE_UNKNOWN,
	MEM_IMAGE_LINEAR,
	MEM_IMAGE_OPTIMAL,
	MEM_TEXTURE1D,
	MEM_TEXTURE2D,
	MEM_TEXTURE3D,
	MEM_TYPES
};

struct mem_sums {
	uint64_t blocks; /* without the dedicated allocations, unless the map is a summary */
	uint64_t dedicated;
	uint64_t allocations; /* with the dedicated ones */
	uint64_t free_ranges;
	uint64_t used_bytes; /* a byte that allocations share counts once */
	uint64_t unused_bytes;
	uint64_t largest_free_bytes;
	uint64_t named;
	uint64_t aliased;
	uint64_t allocation_bytes; /* the sum of the allocations' sizes */
	uint64_t scattered_bytes; /* free, but outside the largest free range of their block */
};

/* An allocation, or a free range. */
struct mem_range {
	uint64_t offset;
	uint64_t size;
	uint64_t usage; /* the API's flags */
	const char *name; /* from mem_text(), or NULL */
	const char *data; /* the program's own pointer or number, or NULL */
	uint32_t row; /* 0, or from 1 if it is aliased; those of one row never overlap */
	uint8_t type;
};

struct mem_block {
	const char *id;
	uint64_t size;
	bool dedicated; /* no real block: the pool's dedicated allocations, laid end to end */
	uint32_t rows;
	VECTOR(struct mem_range) ranges; /* by offset */
	struct mem_sums sums;
};

struct mem_pool {
	const char *memory_type;
	const char *name; /* NULL for the type's default pool */
	const char *flags;
	size_t serial; /* tells apart pools of one name */
	VECTOR(struct mem_block *) blocks;
	struct mem_block *dedicated; /* one of the blocks, or NULL */
	struct mem_sums sums;
};

struct mem_heap {
	const char *name;
	const char *flags;
	bool implied; /* it only holds what the source puts in no heap */
	uint64_t size; /* this and the next two are 0 when unknown */
	uint64_t budget;
	uint64_t usage; /* by the whole process, says the driver */
	VECTOR(struct mem_pool *) pools;
	struct mem_sums sums;
};

struct mem_map {
	const char *path;
	const char *source; /* "VMA 3 dump" */
	const char *gpu; /* or NULL */
	const char *moment; /* in a trace; else NULL */
	enum mem_api api;
	bool summary; /* the source has no blocks, and has set the sums itself */
	VECTOR(struct mem_heap *) heaps;
	struct mem_sums sums;
	VECTOR(char *) warnings;
	struct map texts;
};

struct mem_map *mem_new(const char *path);
void mem_free(struct mem_map *map);

/* A copy that lasts as long as the map. Equal texts get one address; an empty one gets NULL. */
const char *mem_text(struct mem_map *map, const char *text);
const char *mem_format(struct mem_map *map, const char *format, ...) PRINTF_LIKE(2, 3);

#define mem_warn(map, ...) ((void)(*vector_add(&(map)->warnings) = xasprintf(__VA_ARGS__)))

struct mem_heap *mem_add_heap(struct mem_map *map, const char *name);
struct mem_pool *mem_add_pool(struct mem_heap *heap, const char *memory_type, const char *name);
struct mem_block *mem_add_block(struct mem_pool *pool, const char *id, uint64_t size);

/*
 * Returns false if @range does not fit in the block. Free ranges need not be added: they are what
 * the allocations leave. One that is added keeps its start, so that neighbours stay apart.
 */
bool mem_add_range(struct mem_block *block, const struct mem_range *range);
void mem_add_dedicated(struct mem_pool *pool, const struct mem_range *range);

/* Sorts everything, finds the free ranges and the aliases, and adds up. */
int mem_finish(struct mem_map *map, struct error *error);

size_t mem_heap_count(const struct mem_map *map);

static inline uint64_t mem_held_bytes(const struct mem_sums *sums)
{
	return sums->used_bytes + sums->unused_bytes;
}

/* From 0, when each block's free bytes lie together, towards 1. */
static inline double mem_fragmentation(const struct mem_sums *sums)
{
	return sums->unused_bytes ? (double)sums->scattered_bytes / (double)sums->unused_bytes : 0;
}

/* Where a walk over all blocks stands. Start with it zeroed. */
struct mem_cursor {
	const struct mem_heap *heap;
	const struct mem_pool *pool;
	struct mem_block *block;
	size_t heap_at, pool_at, block_at;
};

bool mem_next_block(const struct mem_map *map, struct mem_cursor *cursor);

#endif
