// SPDX-License-Identifier: MIT
#include "analysis/memory/replay.h"

#include <stdlib.h>

#define TILING_LINEAR 1

bool replay_wants(const struct ktr_event *event)
{
	switch (event->kind) {
	case KATRA_KIND_VK_DEVICE:
	case KATRA_KIND_VK_NAME:
		return event->payload_type == KATRA_PAYLOAD_NAMED;
	case KATRA_KIND_VK_HEAP:
	case KATRA_KIND_VK_MEMORY_TYPE:
	case KATRA_KIND_VK_HEAP_USAGE:
	case KATRA_KIND_VK_MEMORY:
	case KATRA_KIND_VK_OBJECT:
	case KATRA_KIND_VK_BIND:
		return event->payload_type == KATRA_PAYLOAD_VULKAN;
	case KATRA_KIND_VK_DESTROY:
	case KATRA_KIND_TASK_EXEC:
		return true;
	default:
		return false;
	}
}

/* Each of the three kinds of entry starts with its id. */
static void *find_or_add(struct map *map, uint64_t id, size_t size)
{
	uint64_t *entry = map_get_or_add(map, id, size);

	*entry = id;
	return entry;
}

static struct replay_device *device_of(struct replay *replay, uint64_t id)
{
	return find_or_add(&replay->devices, id, sizeof(struct replay_device));
}

static struct replay_object *object_of(struct replay *replay, const struct katra_resource *resource)
{
	struct replay_object *object = find_or_add(&replay->objects, resource->id, sizeof(*object));

	if (!object->type)
		object->type =
			resource->domain == KATRA_DOMAIN_BUFFER ? MEM_BUFFER : MEM_IMAGE_UNKNOWN;
	return object;
}

struct replay_memory *replay_memory_of(const struct replay *replay,
				       const struct replay_binding *binding)
{
	struct replay_memory *memory = map_get(&replay->memories, binding->memory);

	return memory && memory->serial == binding->serial ? memory : NULL;
}

static void unbind(struct replay *replay, const struct replay_binding *binding)
{
	struct replay_memory *memory = replay_memory_of(replay, binding);

	if (memory) {
		memory->bound_bytes -= binding->size;
		replay->bound_bytes -= binding->size;
	}
}

static void unbind_all(struct replay *replay, struct replay_object *object)
{
	while (object->binding_count)
		unbind(replay, &object->bindings[--object->binding_count]);
}

static void free_object(void *object)
{
	free(((struct replay_object *)object)->name);
	free(object);
}

/* The caller takes it out of its device. */
static void drop_memory(struct replay *replay, struct replay_memory *memory)
{
	replay->held_bytes -= memory->size;
	replay->bound_bytes -= memory->bound_bytes;
	map_remove(&replay->memories, memory->id);
	free(memory->name);
	free(memory);
}

static void drop_device(struct replay *replay, struct replay_device *device)
{
	if (!device)
		return;
	map_for_each(&device->memories, slot)
		drop_memory(replay, slot->value);
	map_clear(&device->memories, NULL);
	free(device->name);
	free(device);
}

void replay_clear(struct replay *replay)
{
	map_for_each(&replay->devices, slot)
		drop_device(replay, slot->value);
	map_clear(&replay->devices, NULL);
	map_clear(&replay->memories, NULL);
	map_clear(&replay->objects, free_object);
}

static void destroy(struct replay *replay, const struct katra_resource *resource)
{
	struct replay_memory *memory = map_get(&replay->memories, resource->id);
	struct replay_object *object = map_get(&replay->objects, resource->id);

	if (resource->domain == KATRA_DOMAIN_DEVICE) {
		drop_device(replay, map_remove(&replay->devices, resource->id));
	} else if (resource->domain == KATRA_DOMAIN_MEMORY && memory) {
		map_remove(&memory->device->memories, memory->id);
		drop_memory(replay, memory);
	} else if ((resource->domain == KATRA_DOMAIN_BUFFER ||
		    resource->domain == KATRA_DOMAIN_IMAGE) &&
		   object) {
		unbind_all(replay, object);
		free_object(map_remove(&replay->objects, resource->id));
	}
}

static void add_memory(struct replay *replay, uint64_t id, const struct katra_vulkan_memory *fields)
{
	struct replay_memory *memory = find_or_add(&replay->memories, id, sizeof(*memory));

	if (!memory->device) {
		memory->serial = ++replay->serial;
		memory->device = device_of(replay, fields->device);
		map_put(&memory->device->memories, id, memory);
	}
	replay->held_bytes += fields->size - memory->size;
	memory->size = fields->size;
	memory->type = fields->type;
	memory->flags = fields->flags;
}

static void add_object(struct replay *replay, const struct katra_resource *resource,
		       const struct katra_vulkan_object *fields)
{
	struct replay_object *object = object_of(replay, resource);
	uint32_t tiling = fields->tiling;

	object->usage = fields->usage;
	if (resource->domain == KATRA_DOMAIN_IMAGE && tiling <= TILING_LINEAR)
		object->type = tiling == TILING_LINEAR ? MEM_IMAGE_LINEAR : MEM_IMAGE_OPTIMAL;
}

static void add_binding(struct replay *replay, const struct katra_resource *resource,
			const struct katra_vulkan_bind *fields)
{
	struct replay_memory *memory = map_get(&replay->memories, fields->memory);
	struct replay_object *object = object_of(replay, resource);
	size_t at = 0;

	while (at < object->binding_count && (object->bindings[at].memory != fields->memory ||
					      object->bindings[at].offset != fields->offset))
		at++;
	if (!memory || at == REPLAY_PLANES) {
		replay->strays++;
		return;
	}
	if (at < object->binding_count)
		unbind(replay, &object->bindings[at]);
	else
		object->binding_count++;
	object->bindings[at] =
		(struct replay_binding){ memory->id, memory->serial, fields->offset, fields->size };
	memory->bound_bytes += fields->size;
	replay->bound_bytes += fields->size;
}

static void rename_to(char **name, const char *text)
{
	free(*name);
	*name = text ? xstrdup(text) : NULL;
}

static void set_name(struct replay *replay, const struct katra_resource *resource, const char *text)
{
	struct replay_memory *memory = map_get(&replay->memories, resource->id);

	if (resource->domain == KATRA_DOMAIN_MEMORY && memory)
		rename_to(&memory->name, text);
	else if (resource->domain == KATRA_DOMAIN_BUFFER || resource->domain == KATRA_DOMAIN_IMAGE)
		rename_to(&object_of(replay, resource)->name, text);
}

static void describe_device(struct replay_device *device, unsigned int kind,
			    const union katra_vulkan_view *view)
{
	const struct katra_vulkan_memory_type *type = &view->memory_type;
	const struct katra_vulkan_heap_usage *use = &view->heap_usage;
	const struct katra_vulkan_heap *heap = &view->heap;

	if (kind == KATRA_KIND_VK_MEMORY_TYPE && type->index < REPLAY_TYPES) {
		device->types[type->index] = (struct replay_type){ true, type->heap, type->flags };
	} else if (kind == KATRA_KIND_VK_HEAP && heap->index < REPLAY_HEAPS) {
		device->heaps[heap->index].known = true;
		device->heaps[heap->index].size = heap->size;
		device->heaps[heap->index].flags = heap->flags;
	} else if (kind == KATRA_KIND_VK_HEAP_USAGE && use->index < REPLAY_HEAPS) {
		device->heaps[use->index].usage = use->usage;
		device->heaps[use->index].budget = use->budget;
	}
}

void replay_event(struct replay *replay, struct ktr_reader *reader, const struct ktr_event *event)
{
	const struct katra_resource *resource = &event->resource;
	const union ktr_payload *payload = event->payload;

	switch (event->kind) {
	case KATRA_KIND_TASK_EXEC:
		replay_clear(replay);
		break;
	case KATRA_KIND_VK_DEVICE:
		/* All that lives on it follows, so what was freed unrecorded goes now. */
		destroy(replay, resource);
		rename_to(&device_of(replay, resource->id)->name,
			  ktr_string(reader, payload->as_named.key));
		break;
	case KATRA_KIND_VK_MEMORY:
		add_memory(replay, resource->id, &payload->vulkan.memory);
		break;
	case KATRA_KIND_VK_OBJECT:
		add_object(replay, resource, &payload->vulkan.object);
		break;
	case KATRA_KIND_VK_BIND:
		add_binding(replay, resource, &payload->vulkan.bind);
		break;
	case KATRA_KIND_VK_NAME:
		set_name(replay, resource, ktr_string(reader, payload->as_named.key));
		break;
	case KATRA_KIND_VK_DESTROY:
		destroy(replay, resource);
		break;
	default:
		describe_device(device_of(replay, resource->id), event->kind, &payload->vulkan);
	}
}
