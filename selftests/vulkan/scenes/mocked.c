// SPDX-License-Identifier: MIT
/* Scenes that need the mock layer. */
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "mock.h"
#include "scene.h"
#include "game/vulkan/compat.h"

#define PROBE VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT

static void expect(VkResult result, VkResult expected)
{
	if (result != expected)
		errx(1, "VkResult %d, and not %d", result, expected);
}

void scene_mock_budget(struct gfx *gfx)
{
	VkMemoryAllocateInfo refused = { GFX_TYPE(MEMORY_ALLOCATE_INFO),
					 .allocationSize = MOCK_REFUSED_SIZE };
	VkDeviceMemory memory = gfx_allocate(gfx, 4096, NULL), none;
	VkPresentInfoKHR nothing = { GFX_TYPE(PRESENT_INFO_KHR) };
	void *mapped;

	expect(vkAllocateMemory(gfx->device, &refused, NULL, &none), VK_ERROR_OUT_OF_DEVICE_MEMORY);
	GFX_CHECK(GFX_CALL(gfx, vkMapMemory2KHR)(
		gfx->device, &(VkMemoryMapInfoKHR){ .memory = memory, .offset = 64, .size = 128 },
		&mapped));
	GFX_CHECK(GFX_CALL(gfx, vkUnmapMemory2KHR)(gfx->device,
						   &(VkMemoryUnmapInfoKHR){ .memory = memory }));
	setenv("MOCK_BUDGET", "3000", 1);
	for (int i = 0; i < 2; i++) {
		usleep(150000);
		GFX_CHECK(vkQueuePresentKHR(gfx->queue, &nothing));
	}
}

void scene_mock_planes(struct gfx *gfx)
{
	VkImageCreateInfo info = { GFX_TYPE(IMAGE_CREATE_INFO),
				   NULL,
				   VK_IMAGE_CREATE_DISJOINT_BIT,
				   VK_IMAGE_TYPE_2D,
				   VK_FORMAT_R8G8B8A8_UNORM,
				   { 8, 8, 1 },
				   1,
				   1,
				   1,
				   .usage = IMAGE_TRANSFERS };
	VkBufferUsageFlags2CreateInfoKHR wide = { GFX_TYPE(BUFFER_USAGE_FLAGS_2_CREATE_INFO_KHR),
						  .usage = 1ULL << 33 };
	VkBufferCreateInfo buffer_info = { GFX_TYPE(BUFFER_CREATE_INFO), &wide, .size = 64 };
	VkDeviceMemory memory = gfx_allocate(gfx, 1 << 20, NULL);
	VkBindImagePlaneMemoryInfo planes[2];
	VkBindImageMemoryInfo binds[2];
	VkBuffer buffer;
	VkImage image;

	GFX_CHECK(vkCreateImage(gfx->device, &info, NULL, &image));
	for (int i = 0; i < 2; i++) {
		planes[i] = (VkBindImagePlaneMemoryInfo){ GFX_TYPE(BIND_IMAGE_PLANE_MEMORY_INFO),
							  .planeAspect = VK_IMAGE_ASPECT_PLANE_0_BIT
									 << i };
		binds[i] = (VkBindImageMemoryInfo){ GFX_TYPE(BIND_IMAGE_MEMORY_INFO), &planes[i],
						    image, memory, 65536ULL * i };
	}
	GFX_CHECK(vkBindImageMemory2(gfx->device, 2, binds));
	change_session();
	GFX_CHECK(vkCreateBuffer(gfx->device, &buffer_info, NULL, &buffer));
}

void scene_mock_rays(struct gfx *gfx)
{
	PFN_vkCreateRayTracingPipelinesKHR create = GFX_CALL(gfx, vkCreateRayTracingPipelinesKHR);
	VkPipelineShaderStageModuleIdentifierCreateInfoEXT identifier = {
		GFX_TYPE(PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT), NULL, 4,
		(const uint8_t *)"rays"
	};
	VkPipelineShaderStageCreateInfo stages[] = {
		{ .pNext = &identifier, .stage = VK_SHADER_STAGE_RAYGEN_BIT_KHR },
		{ .pNext = &identifier, .stage = VK_SHADER_STAGE_MISS_BIT_KHR }
	};
	VkPipelineCreateFlags2CreateInfoKHR wide = {
		GFX_TYPE(PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR), .flags = PROBE
	};
	VkRayTracingPipelineCreateInfoKHR infos[] = { { .stageCount = 1, .pStages = stages },
						      { .stageCount = 2, .pStages = stages } };
	VkDeferredOperationKHR operation = (VkDeferredOperationKHR)8,
			       unrelated = (VkDeferredOperationKHR)16;
	VkPipelineCache cache = (VkPipelineCache)24;
	VkPipeline made[2];

	GFX_CHECK(create(gfx->device, VK_NULL_HANDLE, cache, 2, infos, NULL, made));
	expect(create(gfx->device, operation, VK_NULL_HANDLE, 1, infos, NULL, made),
	       VK_OPERATION_DEFERRED_KHR);
	GFX_CHECK(GFX_CALL(gfx, vkDeferredOperationJoinKHR)(gfx->device, operation));
	GFX_CHECK(GFX_CALL(gfx, vkDeferredOperationJoinKHR)(gfx->device, unrelated));
	GFX_CALL(gfx, vkDestroyDeferredOperationKHR)(gfx->device, operation, NULL);
	GFX_CHECK(GFX_CALL(gfx, vkDeferredOperationJoinKHR)(gfx->device, operation));
	infos[0].pNext = &wide;
	infos[1].flags = PROBE;
	expect(create(gfx->device, VK_NULL_HANDLE, cache, 2, infos, NULL, made),
	       VK_PIPELINE_COMPILE_REQUIRED);
}

#define MARKER(name)                                                            \
	(&(VkDebugMarkerMarkerInfoEXT){ GFX_TYPE(DEBUG_MARKER_MARKER_INFO_EXT), \
					.pMarkerName = (name) })

void scene_mock_commands(struct gfx *gfx)
{
	VkBuffer buffer = gfx_buffer(gfx, 64, TRANSFERS);
	VkDebugMarkerObjectNameInfoEXT name = { GFX_TYPE(DEBUG_MARKER_OBJECT_NAME_INFO_EXT), NULL,
						VK_DEBUG_REPORT_OBJECT_TYPE_BUFFER_EXT,
						(uint64_t)buffer, "marked" };
	static const VkDescriptorImageInfo images[3];
	VkWriteDescriptorSet write = { GFX_TYPE(WRITE_DESCRIPTOR_SET), .descriptorCount = 3,
				       .pImageInfo = images };
	VkCommandBuffer commands = gfx_begin(gfx);

	GFX_CHECK(GFX_CALL(gfx, vkDebugMarkerSetObjectNameEXT)(gfx->device, &name));
	/* An earlier command buffer may have begun it. lavapipe would crash on this. */
	GFX_CALL(gfx, vkCmdDebugMarkerEndEXT)(commands);
	GFX_CALL(gfx, vkCmdDebugMarkerBeginEXT)(commands, MARKER("old style"));
	GFX_CALL(gfx, vkCmdDebugMarkerInsertEXT)(commands, MARKER("point"));
	GFX_CALL(gfx, vkCmdDebugMarkerEndEXT)(commands);
	GFX_CALL(gfx, vkCmdPushDescriptorSetKHR)(commands, 0, gfx->layout, 0, 1, &write);
	GFX_CALL(gfx, vkCmdDrawMeshTasksEXT)(commands, 1, 2, 3);
	GFX_CALL(gfx, vkCmdDrawMeshTasksIndirectEXT)(commands, buffer, 0, 2, 0);
	GFX_CALL(gfx, vkCmdDrawMeshTasksIndirectCountEXT)(commands, buffer, 0, buffer, 0, 3, 0);
	GFX_CALL(gfx, vkCmdTraceRaysKHR)(commands, NULL, NULL, NULL, NULL, 640, 480, 1);
	GFX_CALL(gfx, vkCmdTraceRaysIndirectKHR)(commands, NULL, NULL, NULL, NULL, 0);
}

void scene_mock_present(struct gfx *gfx)
{
	PFN_vkWaitForPresentKHR wait = GFX_CALL(gfx, vkWaitForPresentKHR);
	struct gfx_window window = { 0 };
	VkSwapchainPresentModeInfoEXT mode = { GFX_TYPE(SWAPCHAIN_PRESENT_MODE_INFO_EXT), NULL, 1,
					       &(VkPresentModeKHR){ VK_PRESENT_MODE_MAILBOX_KHR } };
	VkPresentInfoKHR present = { GFX_TYPE(PRESENT_INFO_KHR), &mode,	       1, NULL, 1,
				     &window.swapchain,		 &window.index };

	gfx_window_open(gfx, &window);
	gfx_frame(gfx, &window);
	expect(wait(gfx->device, window.swapchain, 42, 0), VK_TIMEOUT);
	expect(wait(gfx->device, window.swapchain, 42, 2 * NS_PER_MS), VK_TIMEOUT);
	GFX_CHECK(GFX_CALL(gfx, vkWaitForPresent2KHR)(
		gfx->device, window.swapchain,
		&(VkPresentWait2InfoKHR){ .presentId = 43, .timeout = 5 }));
	gfx_draw(gfx, &window);
	present.pWaitSemaphores = &window.drawn[window.index];
	GFX_CHECK(vkQueuePresentKHR(gfx->queue, &present));
	gfx_frame(gfx, &window);
	gfx_window_close(gfx, &window);
}

/* Submits that fail, and one that cannot be timed, must not hold up the timing of later ones. */
void scene_mock_refusal(struct gfx *gfx)
{
	VkDeviceGroupSubmitInfo masks = { GFX_TYPE(DEVICE_GROUP_SUBMIT_INFO),
					  .commandBufferCount = 1,
					  .pCommandBufferDeviceMasks = &(uint32_t){ 1 } };
	VkSubmitInfo batches[MOCK_REFUSED_BATCHES];

	record_nothing(gfx);
	for (int i = 0; i < MOCK_REFUSED_BATCHES; i++)
		batches[i] = (VkSubmitInfo){ GFX_TYPE(SUBMIT_INFO), .commandBufferCount = 1,
					     .pCommandBuffers = &gfx->commands };
	for (int i = 0; i < 50; i++)
		expect(vkQueueSubmit(gfx->queue, MOCK_REFUSED_BATCHES, batches, VK_NULL_HANDLE),
		       VK_ERROR_OUT_OF_HOST_MEMORY);
	batches[0].pNext = &masks;
	GFX_CHECK(vkQueueSubmit(gfx->queue, 2, batches, gfx->fence));
	gfx_wait(gfx);
}

void scene_mock_reflex(struct gfx *gfx)
{
	VkSemaphore semaphore = create_timeline(gfx);
	VkLatencySleepInfoNV info = { .signalSemaphore = semaphore, .value = 101 };

	GFX_CHECK(GFX_CALL(gfx, vkLatencySleepNV)(gfx->device, VK_NULL_HANDLE, &info));
	signal_timeline(gfx, semaphore, 102);
	for (uint64_t value = 101; value <= 102; value++)
		GFX_CHECK(vkWaitSemaphores(
			gfx->device,
			&(VkSemaphoreWaitInfo){ GFX_TYPE(SEMAPHORE_WAIT_INFO), .semaphoreCount = 1,
						.pSemaphores = &semaphore, .pValues = &value },
			7));
	vkDestroySemaphore(gfx->device, semaphore, NULL);
}
