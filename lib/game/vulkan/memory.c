// SPDX-License-Identifier: MIT
/* Allocating, freeing and mapping device memory. */
#include "layer.h"
#include "slot.h"

static uint64_t allocation_flags(const VkMemoryAllocateInfo *info)
{
	const VkMemoryDedicatedAllocateInfo *owner = CHAINED(info, MEMORY_DEDICATED_ALLOCATE_INFO);
	const VkImportMemoryHostPointerInfoEXT *host =
		CHAINED(info, IMPORT_MEMORY_HOST_POINTER_INFO_EXT);
	const VkImportMemoryFdInfoKHR *fd = CHAINED(info, IMPORT_MEMORY_FD_INFO_KHR);
	const VkExportMemoryAllocateInfo *export = CHAINED(info, EXPORT_MEMORY_ALLOCATE_INFO);
	uint64_t flags = 0;

	if (owner && (owner->buffer || owner->image))
		flags |= KATRA_VK_MEMORY_DEDICATED;
	if ((host && host->handleType) || (fd && fd->handleType))
		flags |= KATRA_VK_MEMORY_IMPORTED;
	if (export && export->handleTypes)
		flags |= KATRA_VK_MEMORY_EXPORTED;
	return flags;
}

static VkResult allocate_memory(VkDevice handle, const VkMemoryAllocateInfo *info,
				const VkAllocationCallbacks *allocator, VkDeviceMemory *out)
{
	struct device *device = device_of(handle);
	uint64_t id = object_new_id(), size = info->allocationSize, flags = allocation_flags(info);
	uint32_t type = info->memoryTypeIndex;
	struct object *memory;
	struct call call;
	VkResult result;

	if (type >= device->memory.memoryTypeCount)
		return device->next.AllocateMemory(handle, info, allocator, out);
	objects_catch_up(device);
	call = call_begin(CALL(VK_MEMORY_ALLOC, MEMORY_ALLOCATE), RESOURCE(MEMORY, id),
			  VIEW(allocation, .size = size, .type = type,
			       .heap = device->memory.memoryTypes[type].heapIndex, .flags = flags));
	MARK_CALL_IF(true);
	result = call_end(&call, device->next.AllocateMemory(handle, info, allocator, out));
	memory = result == VK_SUCCESS ? object_new(OBJECT_MEMORY, id, 0) : NULL;
	if (memory) {
		memory->description = *VIEW(memory, .size = size, .type = type,
					    .device = device->id, .flags = flags);
		object_add(device, memory, HANDLE(*out));
	}
	heaps_account(device, type, memory ? size : 0);
	return result;
}

static void free_memory(VkDevice handle, VkDeviceMemory freed,
			const VkAllocationCallbacks *allocator)
{
	struct device *device = device_of(handle);
	struct object *memory = object_get(device, OBJECT_MEMORY, HANDLE(freed));
	uint64_t id, size, type;
	struct call call;

	if (!memory) {
		device->next.FreeMemory(handle, freed, allocator);
		return;
	}
	id = memory->id;
	size = memory->description.memory.size;
	type = memory->description.memory.type;
	object_remove(device, OBJECT_MEMORY, HANDLE(freed));
	call = call_begin(CALL(VK_MEMORY_FREE, OTHER), RESOURCE(MEMORY, id),
			  VIEW(allocation, .size = size, .type = type));
	MARK_CALL_IF(true);
	device->next.FreeMemory(handle, freed, allocator);
	call_end(&call, VK_SUCCESS);
	heaps_account(device, type, -size);
}

static struct call begin_map(struct device *device, VkDeviceMemory mapped, uint64_t offset,
			     uint64_t size)
{
	struct object *memory =
		recording() ? object_get(device, OBJECT_MEMORY, HANDLE(mapped)) : NULL;

	if (!memory)
		return (struct call){ 0 };
	objects_catch_up(device);
	if (size == VK_WHOLE_SIZE)
		size = memory->description.memory.size - offset;
	return call_begin(CALL(VK_MEMORY_MAP, MEMORY_MAP), RESOURCE(MEMORY, memory->id),
			  VIEW(map, .offset = offset, .size = size));
}

static VkResult map_memory(VkDevice handle, VkDeviceMemory memory, VkDeviceSize offset,
			   VkDeviceSize size, VkMemoryMapFlags flags, void **out)
{
	struct device *device = device_of(handle);
	struct call call = begin_map(device, memory, offset, size);

	return call_end(&call, device->next.MapMemory(handle, memory, offset, size, flags, out));
}

static VkResult map_memory2(VkDevice handle, const VkMemoryMapInfoKHR *info, void **out)
{
	struct device *device = device_of(handle);
	struct call call = begin_map(device, info->memory, info->offset, info->size);

	return call_end(&call, device->next.MapMemory2(handle, info, out));
}

static void note_unmap(struct device *device, VkDeviceMemory memory)
{
	if (recording())
		emit_payload(KIND(VK_MEMORY_UNMAP),
			     object_resource(device, OBJECT_MEMORY, HANDLE(memory)), 0,
			     KATRA_PAYLOAD_NONE, NULL);
}

static void unmap_memory(VkDevice handle, VkDeviceMemory memory)
{
	struct device *device = device_of(handle);

	note_unmap(device, memory);
	device->next.UnmapMemory(handle, memory);
}

static VkResult unmap_memory2(VkDevice handle, const VkMemoryUnmapInfoKHR *info)
{
	struct device *device = device_of(handle);

	note_unmap(device, info->memory);
	return device->next.UnmapMemory2(handle, info);
}

const struct hook memory_hooks[] = {
	HOOK(AllocateMemory, allocate_memory, OBJECT_GROUPS),
	HOOK(FreeMemory, free_memory, OBJECT_GROUPS),
	HOOK(MapMemory, map_memory, KATRA_GROUP_VULKAN),
	HOOK(MapMemory2, map_memory2, KATRA_GROUP_VULKAN),
	HOOK(UnmapMemory, unmap_memory, KATRA_GROUP_VULKAN),
	HOOK(UnmapMemory2, unmap_memory2, KATRA_GROUP_VULKAN),
	{},
};
