// SPDX-License-Identifier: MIT
/* Command buffers, barriers and descriptor updates. */
#include "layer.h"

/* Beginning again also discards what was being recorded, labels included. */
static VkResult begin_command_buffer(VkCommandBuffer commands, const VkCommandBufferBeginInfo *info)
{
	struct device *device = device_of(commands);

	labels_close(device, commands);
	passes_forget(device, commands);
	if (recording_commands())
		emit_values(CALL(VK_COMMAND_BUFFER, COMMAND_BUFFER_BEGIN), COMMANDS(commands), 0,
			    VIEW(command_buffer, .usage = info->flags));
	return device->next.BeginCommandBuffer(commands, info);
}

static VkResult end_command_buffer(VkCommandBuffer commands)
{
	struct device *device = device_of(commands);
	VkResult result;

	labels_close(device, commands);
	result = device->next.EndCommandBuffer(commands);
	if (recording_commands())
		emit_values(CALL(VK_COMMAND_BUFFER, COMMAND_BUFFER_END), COMMANDS(commands), 0,
			    VIEW(end, .result = result));
	return result;
}

static void send_barrier(struct device *device, enum object_type type, uint64_t handle,
			 const union katra_vulkan_view *values)
{
	emit_values(CALL(BARRIER, CMD_PIPELINE_BARRIER), object_resource(device, type, handle), 0,
		    values);
}

/* Both versions of the barrier structures name their fields alike. */
#define SEND_BARRIERS(device, commands, memory_count, buffer_count, of_buffers, image_count,       \
		      of_images)                                                                   \
	do {                                                                                       \
		emit_values(CALL(VK_BARRIER, CMD_PIPELINE_BARRIER), COMMANDS(commands), 0,         \
			    VIEW(barriers, .memory = (memory_count), .buffers = (buffer_count),    \
				 .images = (image_count)));                                        \
		for (uint32_t i = 0; i < (buffer_count); i++)                                      \
			send_barrier(device, OBJECT_BUFFER, HANDLE((of_buffers)[i].buffer),        \
				     VIEW(barrier, .source_access = (of_buffers)[i].srcAccessMask, \
					  .destination_access = (of_buffers)[i].dstAccessMask));   \
		for (uint32_t i = 0; i < (image_count); i++)                                       \
			send_barrier(device, OBJECT_IMAGE, HANDLE((of_images)[i].image),           \
				     VIEW(barrier, .source_access = (of_images)[i].srcAccessMask,  \
					  .destination_access = (of_images)[i].dstAccessMask,      \
					  .old_layout = (of_images)[i].oldLayout,                  \
					  .new_layout = (of_images)[i].newLayout));                \
	} while (0)

static void pipeline_barrier(VkCommandBuffer commands, VkPipelineStageFlags from,
			     VkPipelineStageFlags to, VkDependencyFlags flags,
			     uint32_t memory_count, const VkMemoryBarrier *memory,
			     uint32_t buffer_count, const VkBufferMemoryBarrier *buffers,
			     uint32_t image_count, const VkImageMemoryBarrier *images)
{
	struct device *device = device_of(commands);

	if (recording_commands())
		SEND_BARRIERS(device, commands, memory_count, buffer_count, buffers, image_count,
			      images);
	device->next.CmdPipelineBarrier(commands, from, to, flags, memory_count, memory,
					buffer_count, buffers, image_count, images);
}

static void pipeline_barrier2(VkCommandBuffer commands, const VkDependencyInfo *info)
{
	struct device *device = device_of(commands);

	if (recording_commands())
		SEND_BARRIERS(device, commands, info->memoryBarrierCount,
			      info->bufferMemoryBarrierCount, info->pBufferMemoryBarriers,
			      info->imageMemoryBarrierCount, info->pImageMemoryBarriers);
	device->next.CmdPipelineBarrier2(commands, info);
}

static void send_update(struct katra_resource resource, uint32_t write_count,
			const VkWriteDescriptorSet *writes, uint32_t copy_count,
			const VkCopyDescriptorSet *copies)
{
	uint64_t descriptors = 0;

	for (uint32_t i = 0; i < write_count; i++)
		descriptors += writes[i].descriptorCount;
	for (uint32_t i = 0; i < copy_count; i++)
		descriptors += copies[i].descriptorCount;
	emit_values(CALL(DESCRIPTOR_OP, DESCRIPTOR_UPDATE), resource, 0,
		    VIEW(descriptors, .writes = write_count, .copies = copy_count,
			 .count = descriptors));
}

static void update_descriptor_sets(VkDevice handle, uint32_t write_count,
				   const VkWriteDescriptorSet *writes, uint32_t copy_count,
				   const VkCopyDescriptorSet *copies)
{
	struct device *device = device_of(handle);

	if (recording_commands())
		send_update(RESOURCE(DEVICE, device->id), write_count, writes, copy_count, copies);
	device->next.UpdateDescriptorSets(handle, write_count, writes, copy_count, copies);
}

static void update_with_template(VkDevice handle, VkDescriptorSet set,
				 VkDescriptorUpdateTemplate template, const void *data)
{
	struct device *device = device_of(handle);

	if (recording_commands())
		emit_values(CALL(DESCRIPTOR_OP, DESCRIPTOR_UPDATE), RESOURCE(DEVICE, device->id), 0,
			    VIEW(descriptors, .by_template = true));
	device->next.UpdateDescriptorSetWithTemplate(handle, set, template, data);
}

static void push_descriptor_set(VkCommandBuffer commands, VkPipelineBindPoint point,
				VkPipelineLayout layout, uint32_t set, uint32_t count,
				const VkWriteDescriptorSet *writes)
{
	if (recording_commands())
		send_update(COMMANDS(commands), count, writes, 0, NULL);
	device_of(commands)->next.CmdPushDescriptorSet(commands, point, layout, set, count, writes);
}

const struct hook command_hooks[] = {
	HOOK(BeginCommandBuffer, begin_command_buffer, OBJECT_GROUPS),
	HOOK(EndCommandBuffer, end_command_buffer, OBJECT_GROUPS),
	HOOK(CmdPipelineBarrier, pipeline_barrier, KATRA_GROUP_COMMANDS),
	HOOK(CmdPipelineBarrier2, pipeline_barrier2, KATRA_GROUP_COMMANDS),
	HOOK(UpdateDescriptorSets, update_descriptor_sets, KATRA_GROUP_COMMANDS),
	HOOK(UpdateDescriptorSetWithTemplate, update_with_template, KATRA_GROUP_COMMANDS),
	HOOK(CmdPushDescriptorSet, push_descriptor_set, KATRA_GROUP_COMMANDS),
	{},
};
