// SPDX-License-Identifier: MIT
/* Buffers and images, and where they are bound. */
#include "layer.h"

static VkResult create_buffer(VkDevice handle, const VkBufferCreateInfo *info,
			      const VkAllocationCallbacks *allocator, VkBuffer *out)
{
	const VkBufferUsageFlags2CreateInfoKHR *wide =
		CHAINED(info, BUFFER_USAGE_FLAGS_2_CREATE_INFO_KHR);
	struct device *device = device_of(handle);
	VkResult result = device->next.CreateBuffer(handle, info, allocator, out);
	struct object *buffer;

	buffer = result == VK_SUCCESS ? object_new(OBJECT_BUFFER, object_new_id(), 1) : NULL;
	if (buffer) {
		buffer->description = *VIEW(object, .size = info->size,
					    .usage = wide ? wide->usage : info->usage);
		object_add(device, buffer, HANDLE(*out));
	}
	return result;
}

static VkResult create_image(VkDevice handle, const VkImageCreateInfo *info,
			     const VkAllocationCallbacks *allocator, VkImage *out)
{
	struct device *device = device_of(handle);
	VkResult result = device->next.CreateImage(handle, info, allocator, out);
	bool disjoint = info->flags & VK_IMAGE_CREATE_DISJOINT_BIT;
	VkMemoryRequirements needs = { 0 };
	struct object *image;

	if (result != VK_SUCCESS)
		return result;
	image = object_new(OBJECT_IMAGE, object_new_id(), disjoint ? MAX_PLANES : 1);
	if (!image)
		return result;
	/* A disjoint image has a size only plane by plane. */
	if (!disjoint)
		device->next.GetImageMemoryRequirements(handle, *out, &needs);
	image->description = *VIEW(object, .size = needs.size, .usage = info->usage,
				   .tiling = info->tiling, .format = info->format,
				   .width = info->extent.width, .height = info->extent.height);
	object_add(device, image, HANDLE(*out));
	return result;
}

static void destroy_buffer(VkDevice handle, VkBuffer buffer, const VkAllocationCallbacks *allocator)
{
	struct device *device = device_of(handle);

	object_remove(device, OBJECT_BUFFER, HANDLE(buffer));
	device->next.DestroyBuffer(handle, buffer, allocator);
}

static void destroy_image(VkDevice handle, VkImage image, const VkAllocationCallbacks *allocator)
{
	struct device *device = device_of(handle);

	object_remove(device, OBJECT_IMAGE, HANDLE(image));
	device->next.DestroyImage(handle, image, allocator);
}

static void note_buffer(struct device *device, const VkBindBufferMemoryInfo *info)
{
	struct object *buffer = object_get(device, OBJECT_BUFFER, HANDLE(info->buffer));
	struct object *memory = object_get(device, OBJECT_MEMORY, HANDLE(info->memory));
	VkMemoryRequirements needs;

	if (!buffer || !memory)
		return;
	device->next.GetBufferMemoryRequirements(device->handle, info->buffer, &needs);
	buffer->host_visible =
		device->memory.memoryTypes[memory->description.memory.type].propertyFlags &
		VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
	object_bind(device, buffer, 0,
		    (struct binding){ HANDLE(info->memory), memory->id, info->memoryOffset,
				      needs.size });
}

static uint32_t plane_index(VkImageAspectFlagBits aspect)
{
	if (aspect & (VK_IMAGE_ASPECT_PLANE_1_BIT | VK_IMAGE_ASPECT_MEMORY_PLANE_1_BIT_EXT))
		return 1;
	if (aspect & (VK_IMAGE_ASPECT_PLANE_2_BIT | VK_IMAGE_ASPECT_MEMORY_PLANE_2_BIT_EXT))
		return 2;
	return aspect & VK_IMAGE_ASPECT_MEMORY_PLANE_3_BIT_EXT ? 3 : 0;
}

static uint64_t plane_size(struct device *device, VkImage image, VkImageAspectFlagBits aspect)
{
	VkImagePlaneMemoryRequirementsInfo plane = {
		.sType = VK_STRUCTURE_TYPE_IMAGE_PLANE_MEMORY_REQUIREMENTS_INFO,
		.planeAspect = aspect,
	};
	VkImageMemoryRequirementsInfo2 info = {
		.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_REQUIREMENTS_INFO_2,
		.pNext = &plane,
		.image = image,
	};
	VkMemoryRequirements2 needs = { .sType = VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2 };

	device->next.GetImageMemoryRequirements2(device->handle, &info, &needs);
	return needs.memoryRequirements.size;
}

static void note_image(struct device *device, const VkBindImageMemoryInfo *info)
{
	const VkBindImagePlaneMemoryInfo *plane = CHAINED(info, BIND_IMAGE_PLANE_MEMORY_INFO);
	struct object *image = object_get(device, OBJECT_IMAGE, HANDLE(info->image));
	struct object *memory = object_get(device, OBJECT_MEMORY, HANDLE(info->memory));
	struct binding binding = { HANDLE(info->memory), .offset = info->memoryOffset };
	uint32_t index = 0;

	if (!image || !memory)
		return;
	binding.memory_id = memory->id;
	binding.size = image->description.object.size;
	if (plane && image->planes > 1) {
		index = plane_index(plane->planeAspect);
		binding.size = plane_size(device, info->image, plane->planeAspect);
	}
	object_bind(device, image, index, binding);
}

static VkResult bind_buffer_memory(VkDevice handle, VkBuffer buffer, VkDeviceMemory memory,
				   VkDeviceSize offset)
{
	VkBindBufferMemoryInfo info = { .buffer = buffer,
					.memory = memory,
					.memoryOffset = offset };
	struct device *device = device_of(handle);
	VkResult result = device->next.BindBufferMemory(handle, buffer, memory, offset);

	if (result == VK_SUCCESS)
		note_buffer(device, &info);
	return result;
}

static VkResult bind_buffer_memory2(VkDevice handle, uint32_t count,
				    const VkBindBufferMemoryInfo *infos)
{
	struct device *device = device_of(handle);
	VkResult result = device->next.BindBufferMemory2(handle, count, infos);

	for (uint32_t i = 0; result == VK_SUCCESS && i < count; i++)
		note_buffer(device, &infos[i]);
	return result;
}

static VkResult bind_image_memory(VkDevice handle, VkImage image, VkDeviceMemory memory,
				  VkDeviceSize offset)
{
	VkBindImageMemoryInfo info = { .image = image, .memory = memory, .memoryOffset = offset };
	struct device *device = device_of(handle);
	VkResult result = device->next.BindImageMemory(handle, image, memory, offset);

	if (result == VK_SUCCESS)
		note_image(device, &info);
	return result;
}

static VkResult bind_image_memory2(VkDevice handle, uint32_t count,
				   const VkBindImageMemoryInfo *infos)
{
	struct device *device = device_of(handle);
	VkResult result = device->next.BindImageMemory2(handle, count, infos);

	for (uint32_t i = 0; result == VK_SUCCESS && i < count; i++)
		note_image(device, &infos[i]);
	return result;
}

const struct hook resource_hooks[] = {
	HOOK(CreateBuffer, create_buffer, OBJECT_GROUPS),
	HOOK(CreateImage, create_image, OBJECT_GROUPS),
	HOOK(DestroyBuffer, destroy_buffer, OBJECT_GROUPS),
	HOOK(DestroyImage, destroy_image, OBJECT_GROUPS),
	HOOK(BindBufferMemory, bind_buffer_memory, OBJECT_GROUPS),
	HOOK(BindBufferMemory2, bind_buffer_memory2, OBJECT_GROUPS),
	HOOK(BindImageMemory, bind_image_memory, OBJECT_GROUPS),
	HOOK(BindImageMemory2, bind_image_memory2, OBJECT_GROUPS),
	{},
};
