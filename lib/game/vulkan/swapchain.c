// SPDX-License-Identifier: MIT
/* Swapchains and frames. */
#include "display.h"
#include "game/opengl/frames.h"
#include "gpu.h"
#include "layer.h"

static enum katra_present_mode present_mode(const struct device *device, VkPresentModeKHR mode)
{
	if (mode == VK_PRESENT_MODE_MAILBOX_KHR && device->instance->below_gamescope)
		return KATRA_PRESENT_OTHER;
	if (mode == VK_PRESENT_MODE_IMMEDIATE_KHR)
		return KATRA_PRESENT_IMMEDIATE;
	return mode == VK_PRESENT_MODE_MAILBOX_KHR ? KATRA_PRESENT_MAILBOX : KATRA_PRESENT_VSYNC;
}

static struct katra_resource swapchain_resource(struct device *device, VkSwapchainKHR swapchain)
{
	return object_resource(device, OBJECT_SWAPCHAIN, HANDLE(swapchain));
}

static struct call begin_create(struct device *device, const VkSwapchainCreateInfoKHR *info)
{
	display_remove(device, info->oldSwapchain);
	objects_catch_up(device);
	return call_begin(CALL(VK_SWAPCHAIN_CREATE, OTHER), NO_RESOURCE,
			  VIEW(swapchain_create, .width = info->imageExtent.width,
			       .height = info->imageExtent.height,
			       .old_swapchain = swapchain_resource(device, info->oldSwapchain).id));
}

static uint64_t add_swapchain(struct device *device, const VkSwapchainCreateInfoKHR *info,
			      VkSwapchainKHR handle)
{
	struct object *swapchain = object_new(OBJECT_SWAPCHAIN, object_new_id(), 0);

	if (!swapchain)
		return 0;
	swapchain->description =
		*VIEW(swapchain, .width = info->imageExtent.width,
		      .height = info->imageExtent.height, .present_mode = info->presentMode,
		      .format = info->imageFormat, .device = device->id,
		      .old_swapchain = swapchain_resource(device, info->oldSwapchain).id);
	swapchain->next_present.present_mode = present_mode(device, info->presentMode);
	object_add(device, swapchain, HANDLE(handle));
	display_add(device, info, handle, swapchain->id);
	return swapchain->id;
}

static VkResult end_create(struct device *device, const struct call *call, VkResult result,
			   uint32_t count, const VkSwapchainCreateInfoKHR *infos,
			   const VkSwapchainKHR *made)
{
	uint64_t first = 0;

	for (uint32_t i = 0; result == VK_SUCCESS && i < count; i++) {
		uint64_t id = add_swapchain(device, &infos[i], made[i]);

		first = first ?: id;
	}
	return call_end_with(call, result, VIEW(swapchain_create_end, .swapchain = first));
}

static VkResult create_swapchain(VkDevice handle, const VkSwapchainCreateInfoKHR *info,
				 const VkAllocationCallbacks *allocator, VkSwapchainKHR *out)
{
	struct device *device = device_of(handle);
	struct call call = begin_create(device, info);
	VkResult result = device->next.CreateSwapchainKHR(handle, info, allocator, out);

	return end_create(device, &call, result, 1, info, out);
}

static VkResult create_shared_swapchains(VkDevice handle, uint32_t count,
					 const VkSwapchainCreateInfoKHR *infos,
					 const VkAllocationCallbacks *allocator,
					 VkSwapchainKHR *out)
{
	struct device *device = device_of(handle);
	struct call call = begin_create(device, infos);
	VkResult result;

	for (uint32_t i = 1; i < count; i++)
		display_remove(device, infos[i].oldSwapchain);
	result = device->next.CreateSharedSwapchainsKHR(handle, count, infos, allocator, out);
	return end_create(device, &call, result, count, infos, out);
}

static void destroy_swapchain(VkDevice handle, VkSwapchainKHR swapchain,
			      const VkAllocationCallbacks *allocator)
{
	struct device *device = device_of(handle);

	display_remove(device, swapchain);
	object_remove(device, OBJECT_SWAPCHAIN, HANDLE(swapchain));
	device->next.DestroySwapchainKHR(handle, swapchain, allocator);
}

static struct call begin_acquire(struct device *device, VkSwapchainKHR swapchain, uint64_t timeout)
{
	if (!recording())
		return (struct call){ 0 };
	objects_catch_up(device);
	return call_begin(CALL(VK_ACQUIRE, OTHER), swapchain_resource(device, swapchain),
			  VIEW(acquire, .timeout_ns = timeout));
}

static VkResult end_acquire(const struct call *call, VkResult result, const uint32_t *index)
{
	bool acquired = result == VK_SUCCESS || result == VK_SUBOPTIMAL_KHR;

	return call_end_with(call, result, VIEW(acquire_end, .image = acquired ? *index : 0));
}

static VkResult acquire(VkDevice handle, VkSwapchainKHR swapchain, uint64_t timeout,
			VkSemaphore semaphore, VkFence fence, uint32_t *index)
{
	struct device *device = device_of(handle);
	struct call call = begin_acquire(device, swapchain, timeout);
	VkResult result;

	result = device->next.AcquireNextImageKHR(handle, swapchain, timeout, semaphore, fence,
						  index);
	return end_acquire(&call, result, index);
}

static VkResult acquire2(VkDevice handle, const VkAcquireNextImageInfoKHR *info, uint32_t *index)
{
	struct device *device = device_of(handle);
	struct call call = begin_acquire(device, info->swapchain, info->timeout);

	return end_acquire(&call, device->next.AcquireNextImage2KHR(handle, info, index), index);
}

static bool counted_as_opengl(const struct device *device)
{
	return device->instance->serves_opengl && preload_counts_opengl_frames &&
	       preload_counts_opengl_frames();
}

/* Returns the id of the first swapchain. The program synchronises presents to each. */
static uint64_t count_frames(struct device *device, const VkPresentInfoKHR *info)
{
	const VkSwapchainPresentModeInfoEXT *modes = CHAINED(info, SWAPCHAIN_PRESENT_MODE_INFO_EXT);
	uint64_t first = 0;

	for (uint32_t i = 0; i < info->swapchainCount; i++) {
		struct object *swapchain =
			object_get(device, OBJECT_SWAPCHAIN, HANDLE(info->pSwapchains[i]));

		if (!swapchain)
			continue;
		if (modes)
			swapchain->next_present.present_mode =
				present_mode(device, modes->pPresentModes[i]);
		if (recording() && !counted_as_opengl(device))
			emit_payload(KIND(VK_PRESENT), RESOURCE(SWAPCHAIN, swapchain->id), 0,
				     KATRA_PAYLOAD_PRESENT, &swapchain->next_present);
		swapchain->next_present.frame++;
		first = first ?: swapchain->id;
	}
	return first;
}

static VkResult queue_present(VkQueue queue, const VkPresentInfoKHR *info)
{
	struct device *device = device_of(queue);
	struct presenting presenting;
	struct call call;
	VkResult result;
	uint64_t first;

	objects_catch_up(device);
	first = count_frames(device, info);
	call = call_begin(CALL(VK_QUEUE_PRESENT, QUEUE_PRESENT), RESOURCE(SWAPCHAIN, first),
			  VIEW(present, .swapchains = info->swapchainCount,
			       .semaphores = info->waitSemaphoreCount,
			       .queue = queue_id(device, queue),
			       .first_image = first ? info->pImageIndices[0] : 0));
	result = device->next.QueuePresentKHR(queue, display_begin(&presenting, device, info));
	display_end(&presenting, device, result);
	call_end(&call, result);
	gpu_collect(device);
	heaps_poll(device);
	return result;
}

static struct call begin_wait(struct device *device, VkSwapchainKHR swapchain, uint64_t id,
			      uint64_t timeout)
{
	if (!timeout || !recording())
		return (struct call){ 0 };
	return call_begin(CALL(VK_WAIT, OTHER), swapchain_resource(device, swapchain),
			  VIEW(present_wait, .what = KATRA_VK_WAIT_PRESENT, .present_id = id,
			       .timeout_ns = timeout));
}

static VkResult wait_for_present(VkDevice handle, VkSwapchainKHR swapchain, uint64_t id,
				 uint64_t timeout)
{
	struct device *device = device_of(handle);
	struct call call = begin_wait(device, swapchain, id, timeout);

	return call_end(&call, device->next.WaitForPresentKHR(handle, swapchain, id, timeout));
}

static VkResult wait_for_present2(VkDevice handle, VkSwapchainKHR swapchain,
				  const VkPresentWait2InfoKHR *info)
{
	struct device *device = device_of(handle);
	struct call call = begin_wait(device, swapchain, info->presentId, info->timeout);

	return call_end(&call, device->next.WaitForPresent2KHR(handle, swapchain, info));
}

const struct hook swapchain_hooks[] = {
	HOOK(CreateSwapchainKHR, create_swapchain, FRAME_GROUPS),
	HOOK(CreateSharedSwapchainsKHR, create_shared_swapchains, FRAME_GROUPS),
	HOOK(DestroySwapchainKHR, destroy_swapchain, FRAME_GROUPS),
	HOOK(AcquireNextImageKHR, acquire, KATRA_GROUP_VULKAN),
	HOOK(AcquireNextImage2KHR, acquire2, KATRA_GROUP_VULKAN),
	HOOK(QueuePresentKHR, queue_present, FRAME_GROUPS),
	HOOK(WaitForPresentKHR, wait_for_present, KATRA_GROUP_VULKAN),
	HOOK(WaitForPresent2KHR, wait_for_present2, KATRA_GROUP_VULKAN),
	{},
};
