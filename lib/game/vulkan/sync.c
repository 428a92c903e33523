// SPDX-License-Identifier: MIT
/* The host's waits for the GPU, and its signals. A wait is a good moment to read GPU time back. */
#include "gpu.h"
#include "layer.h"

static VkResult end_wait(struct device *device, const struct call *call, VkResult result)
{
	call_end(call, result);
	gpu_collect(device);
	return result;
}

static VkResult wait_for_fences(VkDevice handle, uint32_t count, const VkFence *fences,
				VkBool32 all, uint64_t timeout)
{
	struct device *device = device_of(handle);
	struct call call;

	if (!timeout || !count)
		return device->next.WaitForFences(handle, count, fences, all, timeout);
	call = call_begin(CALL(VK_WAIT, OTHER), RESOURCE(FENCE, HANDLE(fences[0])),
			  VIEW(wait, .what = KATRA_VK_WAIT_FENCES, .count = count,
			       .timeout_ns = timeout, .all = !!all));
	return end_wait(device, &call,
			device->next.WaitForFences(handle, count, fences, all, timeout));
}

static VkResult wait_semaphores(VkDevice handle, const VkSemaphoreWaitInfo *info, uint64_t timeout)
{
	struct device *device = device_of(handle);
	struct katra_resource semaphore;
	struct call call;

	if (!timeout || !info->semaphoreCount)
		return device->next.WaitSemaphores(handle, info, timeout);
	semaphore = RESOURCE(SEMAPHORE, HANDLE(info->pSemaphores[0]));
	if (reflex_sleeps_in(device, info))
		call = call_begin(CALL(VK_WAIT, OTHER), semaphore,
				  VIEW(wait, .what = KATRA_VK_WAIT_LATENCY, .count = 1,
				       .timeout_ns = timeout));
	else
		call = call_begin(CALL(VK_TIMELINE_SYNC, TIMELINE_WAIT), semaphore,
				  VIEW(timeline_wait, .value = info->pValues[0],
				       .semaphores = info->semaphoreCount, .timeout_ns = timeout,
				       .all = !(info->flags & VK_SEMAPHORE_WAIT_ANY_BIT)));
	return end_wait(device, &call, device->next.WaitSemaphores(handle, info, timeout));
}

static VkResult get_query_pool_results(VkDevice handle, VkQueryPool pool, uint32_t first,
				       uint32_t count, size_t size, void *data, VkDeviceSize stride,
				       VkQueryResultFlags flags)
{
	struct device *device = device_of(handle);
	struct call call = { 0 };

	if (flags & VK_QUERY_RESULT_WAIT_BIT)
		call = call_begin(CALL(VK_WAIT, OTHER), RESOURCE(DEVICE, device->id),
				  VIEW(wait, .what = KATRA_VK_WAIT_QUERY, .count = count));
	return call_end(&call, device->next.GetQueryPoolResults(handle, pool, first, count, size,
								data, stride, flags));
}

static VkResult queue_wait_idle(VkQueue queue)
{
	struct device *device = device_of(queue);
	struct call call =
		call_begin(CALL(VK_WAIT, OTHER), RESOURCE(QUEUE, queue_id(device, queue)),
			   VIEW(wait, .what = KATRA_VK_WAIT_QUEUE_IDLE));

	return end_wait(device, &call, device->next.QueueWaitIdle(queue));
}

static VkResult device_wait_idle(VkDevice handle)
{
	struct device *device = device_of(handle);
	struct call call = call_begin(CALL(VK_WAIT, OTHER), RESOURCE(DEVICE, device->id),
				      VIEW(wait, .what = KATRA_VK_WAIT_DEVICE_IDLE));

	return end_wait(device, &call, device->next.DeviceWaitIdle(handle));
}

/* The event comes first, so that it precedes the end of the wait that it releases. */
static VkResult signal_semaphore(VkDevice handle, const VkSemaphoreSignalInfo *info)
{
	if (recording())
		emit_values(CALL(VK_TIMELINE_SYNC, TIMELINE_SIGNAL),
			    RESOURCE(SEMAPHORE, HANDLE(info->semaphore)), 0,
			    VIEW(timeline_signal, .value = info->value));
	return device_of(handle)->next.SignalSemaphore(handle, info);
}

static VkResult create_fence(VkDevice handle, const VkFenceCreateInfo *info,
			     const VkAllocationCallbacks *allocator, VkFence *out)
{
	VkResult result = device_of(handle)->next.CreateFence(handle, info, allocator, out);

	if (result == VK_SUCCESS && recording())
		emit_values(CALL(FENCE_OPERATION, FENCE_CREATE), RESOURCE(FENCE, HANDLE(*out)), 0,
			    VIEW(fence_create, .flags = info->flags));
	return result;
}

static VkResult reset_fences(VkDevice handle, uint32_t count, const VkFence *fences)
{
	struct katra_sync_payload reset = { KATRA_SYNC_FENCE, .value = KATRA_VK_FENCE_RESET };

	for (uint32_t i = 0; recording() && i < count; i++)
		emit_payload(KIND(FENCE_OPERATION), RESOURCE(FENCE, HANDLE(fences[i])), 0,
			     KATRA_PAYLOAD_SYNC, &reset);
	return device_of(handle)->next.ResetFences(handle, count, fences);
}

const struct hook sync_hooks[] = {
	HOOK(WaitForFences, wait_for_fences, FRAME_GROUPS),
	HOOK(WaitSemaphores, wait_semaphores, FRAME_GROUPS),
	HOOK(QueueWaitIdle, queue_wait_idle, FRAME_GROUPS),
	HOOK(DeviceWaitIdle, device_wait_idle, FRAME_GROUPS),
	HOOK(GetQueryPoolResults, get_query_pool_results, KATRA_GROUP_VULKAN),
	HOOK(SignalSemaphore, signal_semaphore, KATRA_GROUP_VULKAN),
	HOOK(CreateFence, create_fence, KATRA_GROUP_VULKAN),
	HOOK(ResetFences, reset_fences, KATRA_GROUP_VULKAN),
	{},
};
