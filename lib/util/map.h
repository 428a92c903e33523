/* SPDX-License-Identifier: MIT */
/* A hash table from 64-bit keys to pointers other than NULL. It is empty when zeroed. */
#ifndef KATRA_UTIL_MAP_H
#define KATRA_UTIL_MAP_H

#include <stddef.h>
#include <stdint.h>

#include "util/macros.h"

struct map_slot {
	uint64_t key;
	void *value;
};

struct map {
	struct map_slot *slots;
	size_t size; /* 0 or a power of two, and at least twice count */
	size_t count;
	uint64_t multiplier; /* odd and random, so that no file can choose colliding keys */
	unsigned int shift;
};

static inline size_t map_home(const struct map *map, uint64_t key)
{
	uint64_t mixed = key * map->multiplier;

	return (mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15ULL >> map->shift;
}

static inline struct map_slot *map_find(const struct map *map, uint64_t key)
{
	size_t i = map_home(map, key);

	while (map->slots[i].value && map->slots[i].key != key)
		i = (i + 1) & (map->size - 1);
	return &map->slots[i];
}

static inline void *map_get(const struct map *map, uint64_t key)
{
	return map->size ? map_find(map, key)->value : NULL;
}

/* Starts to load what a look-up of @key will need. */
static ALWAYS_INLINE void map_prefetch(const struct map *map, uint64_t key)
{
	if (map->size)
		__builtin_prefetch(&map->slots[map_home(map, key)]);
}

/* The key's value. If it has none, it gets @size new bytes, zeroed. */
void *map_get_or_add(struct map *map, uint64_t key, size_t size);

/* Each returns the value that the key had, or NULL. */
void *map_put(struct map *map, uint64_t key, void *value);
void *map_remove(struct map *map, uint64_t key);

/* Empties the map and frees its memory. @free_value may be NULL. */
void map_clear(struct map *map, void (*free_value)(void *));

/* The keys, ascending, in memory to free. */
uint64_t *map_sorted_keys(const struct map *map);

/* The order differs from run to run. The map must not change meanwhile. */
#define map_for_each(map, slot)                                                                 \
	for (size_t slot##_at = 0; slot##_at < (map)->size; slot##_at++)                        \
		for (struct map_slot *slot = &(map)->slots[slot##_at]; (slot) && (slot)->value; \
		     (slot) = NULL)

#endif
