// SPDX-License-Identifier: MIT
#include <err.h>

#include "scene.h"

VkSemaphore create_timeline(struct gfx *gfx)
{
	VkSemaphoreTypeCreateInfo type = { GFX_TYPE(SEMAPHORE_TYPE_CREATE_INFO),
					   .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE };
	VkSemaphoreCreateInfo info = { GFX_TYPE(SEMAPHORE_CREATE_INFO), .pNext = &type };
	VkSemaphore semaphore;

	GFX_CHECK(vkCreateSemaphore(gfx->device, &info, NULL, &semaphore));
	return semaphore;
}

void signal_timeline(struct gfx *gfx, VkSemaphore semaphore, uint64_t value)
{
	VkSemaphoreSignalInfo info = { GFX_TYPE(SEMAPHORE_SIGNAL_INFO), NULL, semaphore, value };

	GFX_CHECK(vkSignalSemaphore(gfx->device, &info));
}

static VkResult wait_timeline(struct gfx *gfx, VkSemaphore semaphore, uint64_t value,
			      uint64_t timeout)
{
	VkSemaphoreWaitInfo info = {
		GFX_TYPE(SEMAPHORE_WAIT_INFO), NULL, 0, 1, &semaphore, &value
	};

	return vkWaitSemaphores(gfx->device, &info, timeout);
}

VkQueryPool create_timestamps(struct gfx *gfx)
{
	VkQueryPoolCreateInfo info = { GFX_TYPE(QUERY_POOL_CREATE_INFO),
				       .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2 };
	VkQueryPool pool;

	GFX_CHECK(vkCreateQueryPool(gfx->device, &info, NULL, &pool));
	return pool;
}

void record_nothing(struct gfx *gfx)
{
	VkCommandBufferBeginInfo info = { GFX_TYPE(COMMAND_BUFFER_BEGIN_INFO),
					  .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT };

	GFX_CHECK(vkBeginCommandBuffer(gfx->commands, &info));
	GFX_CHECK(vkEndCommandBuffer(gfx->commands));
}

static void submit_twice(struct gfx *gfx, VkSemaphore timeline)
{
	VkCommandBuffer two[] = { gfx->commands, gfx->commands };
	VkTimelineSemaphoreSubmitInfo value = { GFX_TYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO),
						.signalSemaphoreValueCount = 1,
						.pSignalSemaphoreValues = &(uint64_t){ 5 } };
	VkSubmitInfo batches[] = {
		{ GFX_TYPE(SUBMIT_INFO), .commandBufferCount = 2, .pCommandBuffers = two },
		{ GFX_TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = two },
		{ GFX_TYPE(SUBMIT_INFO), &value, .signalSemaphoreCount = 1,
		  .pSignalSemaphores = &timeline },
	};
	VkCommandBufferSubmitInfo commands = { GFX_TYPE(COMMAND_BUFFER_SUBMIT_INFO),
					       .commandBuffer = gfx->commands };
	VkSemaphoreSubmitInfo signal = { GFX_TYPE(SEMAPHORE_SUBMIT_INFO), NULL, timeline,
					 1ULL << 40, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT };
	VkSubmitInfo2 batch2 = { GFX_TYPE(SUBMIT_INFO_2), .commandBufferInfoCount = 1,
				 .pCommandBufferInfos = &commands, .signalSemaphoreInfoCount = 1,
				 .pSignalSemaphoreInfos = &signal };

	record_nothing(gfx);
	GFX_CHECK(vkQueueSubmit(gfx->queue, 3, batches, gfx->fence));
	gfx_wait(gfx);
	GFX_CHECK(vkQueueSubmit2(gfx->queue, 1, &batch2, VK_NULL_HANDLE));
	GFX_CHECK(wait_timeline(gfx, timeline, 1ULL << 40, UINT64_MAX));
	batch2.signalSemaphoreInfoCount = 0;
	GFX_CHECK(GFX_CALL(gfx, vkQueueSubmit2KHR)(gfx->queue, 1, &batch2, VK_NULL_HANDLE));
	GFX_CHECK(vkQueueWaitIdle(gfx->queue));
}

static void wait_for_query(struct gfx *gfx)
{
	VkQueryPool pool = create_timestamps(gfx);
	uint32_t times[2];

	vkCmdResetQueryPool(gfx_begin(gfx), pool, 0, 2);
	vkCmdWriteTimestamp(gfx->commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool, 0);
	vkCmdWriteTimestamp(gfx->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 1);
	gfx_submit(gfx, VK_NULL_HANDLE, VK_NULL_HANDLE);
	GFX_CHECK(vkDeviceWaitIdle(gfx->device));
	GFX_CHECK(vkGetQueryPoolResults(gfx->device, pool, 0, 2, 8, times, 4,
					VK_QUERY_RESULT_WAIT_BIT));
	GFX_CHECK(vkGetQueryPoolResults(gfx->device, pool, 0, 2, 8, times, 4, 0));
	vkDestroyQueryPool(gfx->device, pool, NULL);
}

void scene_sync(struct gfx *gfx)
{
	VkSemaphore timeline = create_timeline(gfx);

	fact("fence", (uint64_t)gfx->fence);
	fact("timeline", (uint64_t)timeline);
	if (vkWaitForFences(gfx->device, 1, &gfx->fence, VK_TRUE, 0) != VK_TIMEOUT ||
	    vkWaitForFences(gfx->device, 1, &gfx->fence, VK_FALSE, 3 * NS_PER_MS) != VK_TIMEOUT ||
	    wait_timeline(gfx, timeline, 1, 0) != VK_TIMEOUT)
		errx(1, "a wait that cannot end did not time out");
	signal_timeline(gfx, timeline, 2);
	submit_twice(gfx, timeline);
	wait_for_query(gfx);
	vkDestroySemaphore(gfx->device, timeline, NULL);
}

#define LABEL(name) \
	(&(VkDebugUtilsLabelEXT){ GFX_TYPE(DEBUG_UTILS_LABEL_EXT), .pLabelName = (name) })

void scene_labels(struct gfx *gfx)
{
	PFN_vkCmdBeginDebugUtilsLabelEXT begin = GFX_CALL(gfx, vkCmdBeginDebugUtilsLabelEXT);
	PFN_vkCmdEndDebugUtilsLabelEXT end = GFX_CALL(gfx, vkCmdEndDebugUtilsLabelEXT);

	fact("commands", (uintptr_t)gfx->commands);
	GFX_CALL(gfx, vkQueueBeginDebugUtilsLabelEXT)(gfx->queue, LABEL("frame"));
	begin(gfx_begin(gfx), LABEL("left open"));
	begin(gfx->commands, LABEL("shadows"));
	GFX_CALL(gfx, vkCmdInsertDebugUtilsLabelEXT)(gfx->commands, LABEL("here"));
	end(gfx->commands);
	gfx_submit(gfx, VK_NULL_HANDLE, VK_NULL_HANDLE);
	gfx_wait(gfx);
	GFX_CALL(gfx, vkQueueInsertDebugUtilsLabelEXT)(gfx->queue, LABEL("between"));
	gfx_begin(gfx);
	for (int i = 0; i < 40; i++)
		begin(gfx->commands, LABEL("deep"));
	for (int i = 0; i < 40; i++)
		end(gfx->commands);
	gfx_submit(gfx, VK_NULL_HANDLE, VK_NULL_HANDLE);
	gfx_wait(gfx);
	GFX_CALL(gfx, vkQueueEndDebugUtilsLabelEXT)(gfx->queue);
}
