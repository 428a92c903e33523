// SPDX-License-Identifier: MIT
#include "scene.h"

#define GENERAL VK_IMAGE_LAYOUT_GENERAL
#define COLOUR                                     \
	{                                          \
		VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1 \
	}

struct stage {
	struct gfx *gfx;
	VkCommandBuffer commands;
	VkDeviceMemory memory;
	VkBuffer from, to, arguments;
	VkImage images[2];
	VkImageView view;
	struct gfx_job job;
};

static void open_stage(struct stage *stage)
{
	VkImageViewCreateInfo view = {
		GFX_TYPE(IMAGE_VIEW_CREATE_INFO), .viewType = VK_IMAGE_VIEW_TYPE_2D,
		.format = VK_FORMAT_R8G8B8A8_UNORM,
		.subresourceRange = { VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1 }
	};
	struct gfx *gfx = stage->gfx;

	stage->memory = gfx_allocate(gfx, 1 << 20, NULL);
	stage->from = gfx_buffer(gfx, 4096, TRANSFERS);
	stage->to = gfx_buffer(gfx, 4096, TRANSFERS);
	stage->arguments = gfx_buffer(
		gfx, 4096, VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT);
	GFX_CHECK(vkBindBufferMemory(gfx->device, stage->from, stage->memory, 0));
	GFX_CHECK(vkBindBufferMemory(gfx->device, stage->to, stage->memory, 4096));
	GFX_CHECK(vkBindBufferMemory(gfx->device, stage->arguments, stage->memory, 8192));
	for (int i = 0; i < 2; i++) {
		stage->images[i] = gfx_image(gfx, 16, VK_IMAGE_TILING_OPTIMAL,
					     IMAGE_TRANSFERS | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
		GFX_CHECK(vkBindImageMemory(gfx->device, stage->images[i], stage->memory,
					    65536ULL << i));
	}
	view.image = stage->images[0];
	GFX_CHECK(vkCreateImageView(gfx->device, &view, NULL, &stage->view));
	gfx_job_open(gfx, &stage->job);
}

static void close_stage(struct stage *stage)
{
	VkDevice device = stage->gfx->device;

	gfx_job_close(stage->gfx, &stage->job);
	vkDestroyImageView(device, stage->view, NULL);
	vkDestroyImage(device, stage->images[0], NULL);
	vkDestroyImage(device, stage->images[1], NULL);
	vkDestroyBuffer(device, stage->from, NULL);
	vkDestroyBuffer(device, stage->to, NULL);
	vkDestroyBuffer(device, stage->arguments, NULL);
	vkFreeMemory(device, stage->memory, NULL);
}

static void barriers(struct stage *stage)
{
	VkMemoryBarrier2 all = { GFX_TYPE(MEMORY_BARRIER_2) };
	VkBufferMemoryBarrier2 buffer = {
		GFX_TYPE(BUFFER_MEMORY_BARRIER_2),
		.srcStageMask = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,
		.srcAccessMask = VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT,
		.dstStageMask = VK_PIPELINE_STAGE_2_TRANSFER_BIT,
		.dstAccessMask = VK_ACCESS_2_TRANSFER_READ_BIT,
		.buffer = stage->from,
		.size = VK_WHOLE_SIZE,
	};

	gfx_transition(stage->commands, stage->images[0], VK_IMAGE_LAYOUT_UNDEFINED, GENERAL);
	gfx_transition(stage->commands, stage->images[1], VK_IMAGE_LAYOUT_UNDEFINED, GENERAL);
	vkCmdPipelineBarrier2(stage->commands, &(VkDependencyInfo){ GFX_TYPE(DEPENDENCY_INFO), NULL,
								    0, 1, &all, 1, &buffer });
}

static void copies(struct stage *stage)
{
	VkBufferCopy bytes[] = { { 0, 0, 100 }, { 100, 100, 28 } };
	VkBufferImageCopy mixed = { .imageSubresource = COLOUR, .imageExtent = { 8, 4, 1 } };
	VkImageCopy texels = { .srcSubresource = COLOUR,
			       .dstSubresource = COLOUR,
			       .extent = { 2, 3, 1 } };
	VkCommandBuffer commands = stage->commands;
	VkImage *images = stage->images;

	vkCmdUpdateBuffer(commands, stage->from, 0, 12, "twelve bytes");
	vkCmdCopyBuffer(commands, stage->from, stage->to, 2, bytes);
	vkCmdCopyBufferToImage(commands, stage->from, images[0], GENERAL, 1, &mixed);
	vkCmdCopyImage(commands, images[0], GENERAL, images[1], GENERAL, 1, &texels);
	vkCmdCopyImageToBuffer(commands, images[1], GENERAL, stage->to, 1, &mixed);
}

static void copies2(struct stage *stage)
{
	VkBufferCopy2 bytes = { GFX_TYPE(BUFFER_COPY_2), .size = 64 };
	VkBufferImageCopy2 mixed = { GFX_TYPE(BUFFER_IMAGE_COPY_2), .imageSubresource = COLOUR,
				     .imageExtent = { 5, 5, 1 } };
	VkImageCopy2 texels = { GFX_TYPE(IMAGE_COPY_2), .srcSubresource = COLOUR,
				.dstSubresource = COLOUR, .extent = { 7, 1, 1 } };
	VkCommandBuffer commands = stage->commands;
	VkImage *images = stage->images;

	vkCmdCopyBuffer2(commands, &(VkCopyBufferInfo2){ GFX_TYPE(COPY_BUFFER_INFO_2), NULL,
							 stage->from, stage->to, 1, &bytes });
	vkCmdCopyBufferToImage2(commands, &(VkCopyBufferToImageInfo2){
						  GFX_TYPE(COPY_BUFFER_TO_IMAGE_INFO_2), NULL,
						  stage->from, images[0], GENERAL, 1, &mixed });
	vkCmdCopyImage2(commands, &(VkCopyImageInfo2){ GFX_TYPE(COPY_IMAGE_INFO_2), NULL, images[0],
						       GENERAL, images[1], GENERAL, 1, &texels });
	vkCmdCopyImageToBuffer2(
		commands, &(VkCopyImageToBufferInfo2){ GFX_TYPE(COPY_IMAGE_TO_BUFFER_INFO_2), NULL,
						       images[1], GENERAL, stage->to, 1, &mixed });
}

static void draws(struct stage *stage, VkPipeline pipeline)
{
	VkRenderingAttachmentInfo colour = { GFX_TYPE(RENDERING_ATTACHMENT_INFO),
					     .imageView = stage->view, .imageLayout = GENERAL };
	VkRenderingInfo pass = { GFX_TYPE(RENDERING_INFO), .renderArea = { .extent = { 16, 16 } },
				 .layerCount = 1, .colorAttachmentCount = 1,
				 .pColorAttachments = &colour };
	VkMultiDrawIndexedInfoEXT indexed[2] = { { 0, 3 }, { 0, 3 } };
	VkMultiDrawInfoEXT plain[2] = { { 0, 3 }, { 0, 3 } };
	VkCommandBuffer commands = stage->commands;
	VkBuffer arguments = stage->arguments;

	vkCmdBeginRendering(commands, &pass);
	vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
	vkCmdBindIndexBuffer(commands, arguments, 0, VK_INDEX_TYPE_UINT16);
	vkCmdDraw(commands, 3, 2, 0, 0);
	vkCmdDrawIndexed(commands, 6, 4, 0, 0, 0);
	vkCmdDrawIndirect(commands, arguments, 0, 1, 32);
	vkCmdDrawIndexedIndirect(commands, arguments, 0, 1, 32);
	vkCmdDrawIndirectCount(commands, arguments, 0, arguments, 0, 5, 32);
	vkCmdDrawIndexedIndirectCount(commands, arguments, 0, arguments, 0, 6, 32);
	GFX_CALL(stage->gfx, vkCmdDrawMultiEXT)(commands, 2, plain, 7, 0, sizeof(*plain));
	GFX_CALL(stage->gfx, vkCmdDrawMultiIndexedEXT)
	(commands, 2, indexed, 8, 0, sizeof(*indexed), NULL);
	vkCmdEndRendering(commands);
}

static void update_through_template(struct stage *stage)
{
	VkDescriptorUpdateTemplateEntry entry = { .descriptorCount = 1,
						  .descriptorType =
							  VK_DESCRIPTOR_TYPE_STORAGE_BUFFER };
	VkDescriptorUpdateTemplateCreateInfo info = {
		GFX_TYPE(DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO), .descriptorUpdateEntryCount = 1,
		.pDescriptorUpdateEntries = &entry, .descriptorSetLayout = stage->gfx->set_layout
	};
	VkDescriptorBufferInfo output = { stage->job.output.buffer, 0, VK_WHOLE_SIZE };
	VkDevice device = stage->gfx->device;
	VkDescriptorUpdateTemplate template;

	GFX_CHECK(vkCreateDescriptorUpdateTemplate(device, &info, NULL, &template));
	vkUpdateDescriptorSetWithTemplate(device, stage->job.set, template, &output);
	vkDestroyDescriptorUpdateTemplate(device, template, NULL);
}

/* The commands are only recorded: nothing orders them, and the indirect ones have no arguments. */
void scene_commands(struct gfx *gfx)
{
	struct stage stage = { gfx };
	VkPipeline pipeline = create_plain_pipeline(gfx);

	fact("commands", (uintptr_t)gfx->commands);
	open_stage(&stage);
	update_through_template(&stage);
	stage.commands = gfx_begin(gfx);
	barriers(&stage);
	copies(&stage);
	copies2(&stage);
	draws(&stage, pipeline);
	gfx_job_record(gfx, &stage.job, 9);
	vkCmdDispatchBase(stage.commands, 0, 0, 0, 2, 3, 4);
	vkCmdDispatchIndirect(stage.commands, stage.arguments, 0);
	GFX_CHECK(vkEndCommandBuffer(stage.commands));
	vkDestroyPipeline(gfx->device, pipeline, NULL);
	close_stage(&stage);
}
