// SPDX-License-Identifier: MIT
/* Each VkDeviceMemory is a block or a dedicated allocation, and each binding an allocation. */
#include <inttypes.h>
#include <stdlib.h>

#include <katra/vulkan.h>

#include "analysis/memory/replay.h"

/* The last of each stands for those that the trace does not describe. */
struct device_parts {
	const struct replay_device *device;
	const char *prefix;
	struct mem_heap *heaps[REPLAY_HEAPS + 1];
	struct mem_pool *pools[REPLAY_TYPES + 1];
};

struct builder {
	struct mem_map *map;
	struct map contents; /* by memory id: a range_vector */
	uint64_t misfits;
};

typedef VECTOR(struct mem_range) range_vector;

static const char *const heap_flags[] = { "DEVICE_LOCAL", "MULTI_INSTANCE", NULL };
static const char *const type_flags[] = {
	"DEVICE_LOCAL",	       "HOST_VISIBLE",	      "HOST_COHERENT",
	"HOST_CACHED",	       "LAZILY_ALLOCATED",    "PROTECTED",
	"DEVICE_COHERENT_AMD", "DEVICE_UNCACHED_AMD", NULL,
};

static const char *name_flags(struct mem_map *map, uint64_t flags, const char *const *names)
{
	const char *text = "";

	for (uint64_t bit = 1; *names; bit <<= 1, names++) {
		if (flags & bit)
			text = mem_format(map, "%s%s%s", text, *text ? " " : "", *names);
		flags &= ~bit;
	}
	return flags ? mem_format(map, "%s%s%#" PRIx64, text, *text ? " " : "", flags) : text;
}

static void add_heaps(struct mem_map *map, struct device_parts *parts)
{
	for (unsigned int i = 0; i < REPLAY_HEAPS; i++) {
		const struct replay_heap *from = &parts->device->heaps[i];
		struct mem_heap *heap;

		if (!from->known)
			continue;
		heap = parts->heaps[i] =
			mem_add_heap(map, mem_format(map, "%sHeap %u", parts->prefix, i));
		heap->flags = name_flags(map, from->flags, heap_flags);
		heap->size = from->size;
		heap->usage = from->usage;
		heap->budget = from->budget;
	}
}

static struct mem_pool *pool_of(struct mem_map *map, struct device_parts *parts, uint64_t index)
{
	const struct replay_type *type =
		index < REPLAY_TYPES ? &parts->device->types[index] : &(struct replay_type){};
	size_t heap = type->known && type->heap < REPLAY_HEAPS && parts->heaps[type->heap] ?
			      type->heap :
			      REPLAY_HEAPS;
	struct mem_pool **pool = &parts->pools[MIN(index, REPLAY_TYPES)];

	if (!parts->heaps[heap]) {
		parts->heaps[heap] =
			mem_add_heap(map, mem_format(map, "%sUnknown heap", parts->prefix));
		parts->heaps[heap]->implied = true;
	}
	if (!*pool) {
		*pool = mem_add_pool(parts->heaps[heap], mem_format(map, "Type %" PRIu64, index),
				     NULL);
		(*pool)->flags = name_flags(map, type->flags, type_flags);
	}
	return *pool;
}

static void gather_bindings(struct builder *builder, const struct replay *replay,
			    const struct replay_object *object)
{
	for (size_t i = 0; i < object->binding_count; i++) {
		const struct replay_binding *binding = &object->bindings[i];
		range_vector *ranges;

		if (!replay_memory_of(replay, binding))
			continue;
		ranges = map_get_or_add(&builder->contents, binding->memory, sizeof(*ranges));
		*vector_add(ranges) = (struct mem_range){
			.offset = binding->offset,
			.size = binding->size,
			.usage = object->usage,
			.name = mem_text(builder->map, object->name),
			.type = object->type,
		};
	}
}

static void free_ranges(void *ranges)
{
	free(((range_vector *)ranges)->items);
	free(ranges);
}

static void add_memory(struct builder *builder, struct mem_pool *pool,
		       const struct replay_memory *memory)
{
	const range_vector *ranges = map_get(&builder->contents, memory->id) ?: &(range_vector){};
	const char *name = mem_text(builder->map, memory->name);
	struct mem_block *block;

	if (memory->flags & KATRA_VK_MEMORY_DEDICATED && ranges->count <= 1) {
		struct mem_range whole = ranges->count ? ranges->items[0] :
							 (struct mem_range){ .type = MEM_UNKNOWN };

		whole.size = memory->size;
		whole.name = whole.name ?: name;
		mem_add_dedicated(pool, &whole);
		return;
	}
	block = mem_add_block(pool,
			      mem_format(builder->map, "%" PRIu64 "%s%s", memory->id,
					 name ? " - " : "", name ?: ""),
			      memory->size);
	for (size_t i = 0; i < ranges->count; i++)
		builder->misfits += !mem_add_range(block, &ranges->items[i]);
}

typedef VECTOR(struct map_slot) slot_vector;

static int by_key(const void *left, const void *right)
{
	return ORDER(((const struct map_slot *)left)->key, ((const struct map_slot *)right)->key);
}

/* Ids count up, so this is the order of creation. */
static slot_vector in_order(const struct map *map)
{
	slot_vector slots = {};

	map_for_each(map, slot)
		*vector_add(&slots) = *slot;
	vector_sort(&slots, by_key);
	return slots;
}

static void add_device(struct builder *builder, const struct replay_device *device, bool several)
{
	struct mem_map *map = builder->map;
	struct device_parts parts = {
		device, several ? mem_format(map, "Device %" PRIu64 ", ", device->id) : ""
	};
	slot_vector memories = in_order(&device->memories);

	map->gpu = map->gpu ?: mem_text(map, device->name);
	add_heaps(map, &parts);
	for (size_t i = 0; i < memories.count; i++) {
		const struct replay_memory *memory = memories.items[i].value;

		add_memory(builder, pool_of(map, &parts, memory->type), memory);
	}
	free(memories.items);
}

void replay_build(const struct replay *replay, struct mem_map *map)
{
	slot_vector devices = in_order(&replay->devices);
	struct builder builder = { map };

	map_for_each(&replay->objects, slot)
		gather_bindings(&builder, replay, slot->value);
	for (size_t i = 0; i < devices.count; i++)
		add_device(&builder, devices.items[i].value, devices.count > 1);
	if (replay->strays + builder.misfits)
		mem_warn(
			map,
			"%s: %" PRIu64
			" bindings are left out, as the trace lacks the memory that would hold them",
			map->path, replay->strays + builder.misfits);
	free(devices.items);
	map_clear(&builder.contents, free_ranges);
}
