// SPDX-License-Identifier: MIT
/*
 * NVIDIA Reflex paces a game: vkLatencySleepNV() returns at once, and the driver signals its
 * semaphore when the next frame should start. The wait for that is no wait for the GPU.
 */
#include "layer.h"

static VkResult latency_sleep(VkDevice handle, VkSwapchainKHR swapchain,
			      const VkLatencySleepInfoNV *info)
{
	struct device *device = device_of(handle);

	store_release(&device->latency_semaphore, HANDLE(info->signalSemaphore));
	store_release(&device->latency_value, info->value);
	return device->next.LatencySleepNV(handle, swapchain, info);
}

/* By the value too, since the semaphore may have other uses, or its handle another owner by now. */
bool reflex_sleeps_in(struct device *device, const VkSemaphoreWaitInfo *info)
{
	return info->semaphoreCount == 1 &&
	       HANDLE(info->pSemaphores[0]) == load_acquire(&device->latency_semaphore) &&
	       info->pValues[0] == load_acquire(&device->latency_value);
}

const struct hook reflex_hooks[] = {
	HOOK(LatencySleepNV, latency_sleep, KATRA_GROUP_VULKAN),
	{},
};
