// SPDX-License-Identifier: MIT
#include "util/map.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "util/alloc.h"

static void grow(struct map *map)
{
	struct map old = *map;

	map->size = old.size ? old.size * 2 : 16;
	map->shift = 64 - __builtin_ctzll(map->size);
	map->slots = xcalloc(map->size, sizeof(*map->slots));
	/* It differs between maps: filling one in another's order would cluster. */
	memcpy(&map->multiplier, (const void *)getauxval(AT_RANDOM), sizeof(map->multiplier));
	map->multiplier = (map->multiplier + (uintptr_t)map->slots * 0x9e3779b97f4a7c15ULL) | 1;
	map_for_each(&old, slot)
		*map_find(map, slot->key) = *slot;
	free(old.slots);
}

void *map_put(struct map *map, uint64_t key, void *value)
{
	struct map_slot *slot;
	void *old;

	if (map->count * 2 >= map->size)
		grow(map);
	slot = map_find(map, key);
	old = slot->value;
	map->count += !old;
	*slot = (struct map_slot){ key, value };
	return old;
}

void *map_get_or_add(struct map *map, uint64_t key, size_t size)
{
	void *value = map_get(map, key);

	if (!value) {
		value = xcalloc(1, size);
		map_put(map, key, value);
	}
	return value;
}

void *map_remove(struct map *map, uint64_t key)
{
	size_t mask = map->size - 1, hole;
	void *old = map_get(map, key);

	if (!old)
		return NULL;
	/* Close the gap, so that no search ends early and no tombstone is needed. */
	hole = map_find(map, key) - map->slots;
	for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		if (((i - map_home(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
	return old;
}

void map_clear(struct map *map, void (*free_value)(void *))
{
	if (free_value)
		map_for_each(map, slot)
			free_value(slot->value);
	free(map->slots);
	*map = (struct map){ 0 };
}

static int compare_keys(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

uint64_t *map_sorted_keys(const struct map *map)
{
	uint64_t *keys = xcalloc(map->count, sizeof(*keys));
	size_t count = 0;

	map_for_each(map, slot)
		keys[count++] = slot->key;
	qsort(keys, count, sizeof(*keys), compare_keys);
	return keys;
}
