// SPDX-License-Identifier: MIT
/* Copy commands, and the uploads among them. */
#include "layer.h"

struct side {
	enum object_type type;
	uint64_t handle;
};

#define BUFFER(handle) ((struct side){ OBJECT_BUFFER, HANDLE(handle) })
#define IMAGE(handle) ((struct side){ OBJECT_IMAGE, HANDLE(handle) })

static uint64_t texels(VkExtent3D extent, VkImageSubresourceLayers layers)
{
	/* VK_REMAINING_ARRAY_LAYERS depends on the image, and counts as one. */
	uint32_t count = layers.layerCount == VK_REMAINING_ARRAY_LAYERS ? 1 : layers.layerCount;

	return (uint64_t)extent.width * extent.height * extent.depth * count;
}

/* The amount in one region, of either version of its structure. */
#define BYTES(region) ((region).size)
#define IMAGE_TEXELS(region) texels((region).extent, (region).dstSubresource)
#define MIXED_TEXELS(region) texels((region).imageExtent, (region).imageSubresource)

#define NOTE_COPY(commands, from, to, count, regions, amount_of) \
	do {                                                     \
		uint64_t amount = 0;                             \
                                                                 \
		if (!recording_commands())                       \
			break;                                   \
		for (uint32_t i = 0; i < (count); i++)           \
			amount += amount_of((regions)[i]);       \
		send_copy(commands, from, to, count, amount);    \
	} while (0)

static void send_copy(VkCommandBuffer commands, struct side from, struct side to, uint32_t regions,
		      uint64_t amount)
{
	struct device *device = device_of(commands);
	struct object *source = object_get(device, from.type, from.handle);
	struct katra_resource destination = object_resource(device, to.type, to.handle);
	bool into_image = from.type == OBJECT_BUFFER && to.type == OBJECT_IMAGE;
	unsigned int call =
		into_image ? KATRA_VULKAN_CMD_COPY_BUFFER_TO_IMAGE : KATRA_VULKAN_CMD_COPY;

	emit_values(KATRA_CALL(KIND(VK_COPY), call), COMMANDS(commands), 0,
		    VIEW(copy, .source = source ? source->id : 0, .destination = destination.id,
			 .regions = regions, .amount = amount));
	if (source && from.type == OBJECT_BUFFER && source->host_visible)
		emit_values(KATRA_CALL(KIND(RESOURCE_UPLOAD), call), destination, 0,
			    VIEW(upload, .bytes = into_image ? 0 : amount,
				 .texels = into_image ? amount : 0));
}

static void copy_buffer(VkCommandBuffer commands, VkBuffer from, VkBuffer to, uint32_t count,
			const VkBufferCopy *regions)
{
	NOTE_COPY(commands, BUFFER(from), BUFFER(to), count, regions, BYTES);
	device_of(commands)->next.CmdCopyBuffer(commands, from, to, count, regions);
}

static void copy_buffer2(VkCommandBuffer commands, const VkCopyBufferInfo2 *info)
{
	NOTE_COPY(commands, BUFFER(info->srcBuffer), BUFFER(info->dstBuffer), info->regionCount,
		  info->pRegions, BYTES);
	device_of(commands)->next.CmdCopyBuffer2(commands, info);
}

static void copy_image(VkCommandBuffer commands, VkImage from, VkImageLayout from_layout,
		       VkImage to, VkImageLayout to_layout, uint32_t count,
		       const VkImageCopy *regions)
{
	NOTE_COPY(commands, IMAGE(from), IMAGE(to), count, regions, IMAGE_TEXELS);
	device_of(commands)->next.CmdCopyImage(commands, from, from_layout, to, to_layout, count,
					       regions);
}

static void copy_image2(VkCommandBuffer commands, const VkCopyImageInfo2 *info)
{
	NOTE_COPY(commands, IMAGE(info->srcImage), IMAGE(info->dstImage), info->regionCount,
		  info->pRegions, IMAGE_TEXELS);
	device_of(commands)->next.CmdCopyImage2(commands, info);
}

static void copy_buffer_to_image(VkCommandBuffer commands, VkBuffer from, VkImage to,
				 VkImageLayout layout, uint32_t count,
				 const VkBufferImageCopy *regions)
{
	NOTE_COPY(commands, BUFFER(from), IMAGE(to), count, regions, MIXED_TEXELS);
	device_of(commands)->next.CmdCopyBufferToImage(commands, from, to, layout, count, regions);
}

static void copy_buffer_to_image2(VkCommandBuffer commands, const VkCopyBufferToImageInfo2 *info)
{
	NOTE_COPY(commands, BUFFER(info->srcBuffer), IMAGE(info->dstImage), info->regionCount,
		  info->pRegions, MIXED_TEXELS);
	device_of(commands)->next.CmdCopyBufferToImage2(commands, info);
}

static void copy_image_to_buffer(VkCommandBuffer commands, VkImage from, VkImageLayout layout,
				 VkBuffer to, uint32_t count, const VkBufferImageCopy *regions)
{
	NOTE_COPY(commands, IMAGE(from), BUFFER(to), count, regions, MIXED_TEXELS);
	device_of(commands)->next.CmdCopyImageToBuffer(commands, from, layout, to, count, regions);
}

static void copy_image_to_buffer2(VkCommandBuffer commands, const VkCopyImageToBufferInfo2 *info)
{
	NOTE_COPY(commands, IMAGE(info->srcImage), BUFFER(info->dstBuffer), info->regionCount,
		  info->pRegions, MIXED_TEXELS);
	device_of(commands)->next.CmdCopyImageToBuffer2(commands, info);
}

static void update_buffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
			  VkDeviceSize size, const void *data)
{
	struct device *device = device_of(commands);

	if (recording_commands())
		emit_values(CALL(RESOURCE_UPLOAD, OTHER),
			    object_resource(device, OBJECT_BUFFER, HANDLE(buffer)), 0,
			    VIEW(upload, .bytes = size));
	device->next.CmdUpdateBuffer(commands, buffer, offset, size, data);
}

const struct hook copy_hooks[] = {
	HOOK(CmdCopyBuffer, copy_buffer, KATRA_GROUP_COMMANDS),
	HOOK(CmdCopyBuffer2, copy_buffer2, KATRA_GROUP_COMMANDS),
	HOOK(CmdCopyImage, copy_image, KATRA_GROUP_COMMANDS),
	HOOK(CmdCopyImage2, copy_image2, KATRA_GROUP_COMMANDS),
	HOOK(CmdCopyBufferToImage, copy_buffer_to_image, KATRA_GROUP_COMMANDS),
	HOOK(CmdCopyBufferToImage2, copy_buffer_to_image2, KATRA_GROUP_COMMANDS),
	HOOK(CmdCopyImageToBuffer, copy_image_to_buffer, KATRA_GROUP_COMMANDS),
	HOOK(CmdCopyImageToBuffer2, copy_image_to_buffer2, KATRA_GROUP_COMMANDS),
	HOOK(CmdUpdateBuffer, update_buffer, KATRA_GROUP_COMMANDS),
	{},
};
