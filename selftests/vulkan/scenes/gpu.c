// SPDX-License-Identifier: MIT
#include <unistd.h>

#include "scene.h"
#include "util/clock.h"

#define BACKLOG 300

/* The program's own timestamps, which on lavapipe are CLOCK_MONOTONIC, are the truth. */
void scene_gpu(struct gfx *gfx)
{
	VkQueryPool pool = create_timestamps(gfx);
	struct gfx_job job;
	uint64_t times[2];

	gfx_job_open(gfx, &job);
	for (int i = 0; i < 8; i++) {
		vkCmdResetQueryPool(gfx_begin(gfx), pool, 0, 2);
		vkCmdWriteTimestamp(gfx->commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool, 0);
		gfx_job_record(gfx, &job, i % 2 ? 128 : 1);
		vkCmdWriteTimestamp(gfx->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 1);
		fact("submitted", monotonic_ns());
		gfx_submit(gfx, VK_NULL_HANDLE, VK_NULL_HANDLE);
		gfx_wait(gfx);
		fact("done", monotonic_ns());
		GFX_CHECK(vkGetQueryPoolResults(gfx->device, pool, 0, 2, sizeof(times), times, 8,
						VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
		fact("first", times[0]);
		fact("last", times[1]);
		usleep(30000);
	}
	gfx_job_close(gfx, &job);
	vkDestroyQueryPool(gfx->device, pool, NULL);
}

/* Nothing can run until the program opens the gate, so a layer that waited would hang here. */
void scene_backlog(struct gfx *gfx)
{
	VkSemaphore gate = create_timeline(gfx);
	VkSemaphoreSubmitInfo wait = { GFX_TYPE(SEMAPHORE_SUBMIT_INFO), NULL, gate, 1,
				       VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT };
	VkCommandBufferSubmitInfo commands = { GFX_TYPE(COMMAND_BUFFER_SUBMIT_INFO),
					       .commandBuffer = gfx->commands };
	VkSubmitInfo2 batch = { GFX_TYPE(SUBMIT_INFO_2), NULL, 0, 1, &wait, 1, &commands };

	record_nothing(gfx);
	for (int i = 0; i < BACKLOG; i++)
		GFX_CHECK(vkQueueSubmit2(gfx->queue, 1, &batch, VK_NULL_HANDLE));
	usleep(20000);
	fact("opened", monotonic_ns());
	signal_timeline(gfx, gate, 1);
	GFX_CHECK(vkQueueWaitIdle(gfx->queue));
	GFX_CHECK(vkQueueSubmit2(gfx->queue, 1, &batch, VK_NULL_HANDLE));
	GFX_CHECK(vkQueueWaitIdle(gfx->queue));
	vkDestroySemaphore(gfx->device, gate, NULL);
}
