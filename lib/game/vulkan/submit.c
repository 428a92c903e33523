// SPDX-License-Identifier: MIT
/* Queue submits: what they will signal, and the brackets that time them. */
#include "gpu.h"
#include "layer.h"

struct submit {
	struct device *device;
	struct queue *queue;
	struct call call;
	struct timing timing;
};

static void begin_submit(struct submit *submit, VkQueue handle, VkFence fence,
			 const union katra_vulkan_view *arguments)
{
	struct katra_sync_payload signal = { KATRA_SYNC_FENCE, .value = KATRA_VK_FENCE_SUBMIT };

	submit->device = device_of(handle);
	submit->queue = queue_of(submit->device, handle);
	objects_catch_up(submit->device);
	submit->call =
		call_begin(CALL(VK_QUEUE_SUBMIT, QUEUE_SUBMIT),
			   RESOURCE(QUEUE, submit->queue ? submit->queue->id : 0), arguments);
	if (fence && submit->call.span)
		emit_payload(KIND(FENCE_OPERATION), RESOURCE(FENCE, HANDLE(fence)),
			     submit->call.span, KATRA_PAYLOAD_SYNC, &signal);
}

static VkResult end_submit(struct submit *submit, VkResult result)
{
	gpu_end(&submit->timing, submit->call.span, result);
	return call_end(&submit->call, result);
}

/* No timeline can be signalled with 0, which is what programs give for a binary semaphore. */
static void note_signal(const struct submit *submit, VkSemaphore semaphore, uint64_t value)
{
	if (value)
		emit_values(
			CALL(VK_TIMELINE_SYNC, TIMELINE_SIGNAL),
			RESOURCE(SEMAPHORE, HANDLE(semaphore)), submit->call.span,
			VIEW(timeline_signal, .value = value, .queue = submit->call.resource.id));
}

static void note_signals(const struct submit *submit, const VkSubmitInfo *batch)
{
	const VkTimelineSemaphoreSubmitInfo *timeline =
		CHAINED(batch, TIMELINE_SEMAPHORE_SUBMIT_INFO);

	if (!timeline || !timeline->pSignalSemaphoreValues)
		return;
	for (uint32_t i = 0;
	     i < MIN(batch->signalSemaphoreCount, timeline->signalSemaphoreValueCount); i++)
		note_signal(submit, batch->pSignalSemaphores[i],
			    timeline->pSignalSemaphoreValues[i]);
}

/* Device masks are counted by command buffer, and a protected batch takes no other kind. */
static bool can_extend(const VkSubmitInfo *batch)
{
	const VkProtectedSubmitInfo *protection = CHAINED(batch, PROTECTED_SUBMIT_INFO);

	return !CHAINED(batch, DEVICE_GROUP_SUBMIT_INFO) &&
	       !(protection && protection->protectedSubmit);
}

static const VkSubmitInfo *add_brackets(struct submit *submit, const VkSubmitInfo *batches,
					uint32_t count, size_t buffers)
{
	size_t size = count * sizeof(*batches) + (buffers + 2UL * count) * sizeof(VkCommandBuffer);
	VkSubmitInfo *copies =
		gpu_begin(&submit->timing, submit->device, buffers ? submit->queue : NULL, size);
	VkCommandBuffer *list;

	if (!copies)
		return batches;
	list = (VkCommandBuffer *)(copies + count);
	for (uint32_t i = 0; i < count; i++) {
		const VkSubmitInfo *batch = &batches[i];
		struct bracket *bracket = NULL;

		copies[i] = *batch;
		if (batch->commandBufferCount)
			bracket = gpu_bracket(&submit->timing, can_extend(batch));
		if (!bracket)
			continue;
		copies[i].commandBufferCount += 2;
		copies[i].pCommandBuffers = list;
		*list++ = bracket->before;
		for (uint32_t j = 0; j < batch->commandBufferCount; j++)
			*list++ = batch->pCommandBuffers[j];
		*list++ = bracket->after;
	}
	return copies;
}

static VkResult queue_submit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches,
			     VkFence fence)
{
	struct submit submit;
	size_t buffers = 0;

	for (uint32_t i = 0; i < count; i++)
		buffers += batches[i].commandBufferCount;
	begin_submit(&submit, queue, fence,
		     VIEW(submit, .batches = count, .command_buffers = buffers,
			  .fence = HANDLE(fence), .version = 1));
	for (uint32_t i = 0; submit.call.span && i < count; i++) {
		note_signals(&submit, &batches[i]);
		for (uint32_t j = 0; j < batches[i].commandBufferCount; j++)
			passes_submit(submit.device, batches[i].pCommandBuffers[j], &submit.call);
	}
	batches = add_brackets(&submit, batches, count, buffers);
	return end_submit(&submit, submit.device->next.QueueSubmit(queue, count, batches, fence));
}

static VkCommandBufferSubmitInfo submit_info(VkCommandBuffer commands)
{
	return (VkCommandBufferSubmitInfo){
		.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
		.commandBuffer = commands,
	};
}

static const VkSubmitInfo2 *add_brackets2(struct submit *submit, const VkSubmitInfo2 *batches,
					  uint32_t count, size_t buffers)
{
	VkCommandBufferSubmitInfo *list;
	size_t size = count * sizeof(*batches) + (buffers + 2UL * count) * sizeof(*list);
	VkSubmitInfo2 *copies =
		gpu_begin(&submit->timing, submit->device, buffers ? submit->queue : NULL, size);

	if (!copies)
		return batches;
	list = (VkCommandBufferSubmitInfo *)(copies + count);
	for (uint32_t i = 0; i < count; i++) {
		const VkSubmitInfo2 *batch = &batches[i];
		struct bracket *bracket = NULL;

		copies[i] = *batch;
		if (batch->commandBufferInfoCount)
			bracket = gpu_bracket(&submit->timing,
					      !(batch->flags & VK_SUBMIT_PROTECTED_BIT));
		if (!bracket)
			continue;
		copies[i].commandBufferInfoCount += 2;
		copies[i].pCommandBufferInfos = list;
		*list++ = submit_info(bracket->before);
		for (uint32_t j = 0; j < batch->commandBufferInfoCount; j++)
			*list++ = batch->pCommandBufferInfos[j];
		*list++ = submit_info(bracket->after);
	}
	return copies;
}

static VkResult queue_submit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches,
			      VkFence fence)
{
	struct submit submit;
	size_t buffers = 0;

	for (uint32_t i = 0; i < count; i++)
		buffers += batches[i].commandBufferInfoCount;
	begin_submit(&submit, queue, fence,
		     VIEW(submit, .batches = count, .command_buffers = buffers,
			  .fence = HANDLE(fence), .version = 2));
	for (uint32_t i = 0; submit.call.span && i < count; i++) {
		for (uint32_t j = 0; j < batches[i].commandBufferInfoCount; j++)
			passes_submit(submit.device,
				      batches[i].pCommandBufferInfos[j].commandBuffer,
				      &submit.call);
		for (uint32_t j = 0; j < batches[i].signalSemaphoreInfoCount; j++)
			note_signal(&submit, batches[i].pSignalSemaphoreInfos[j].semaphore,
				    batches[i].pSignalSemaphoreInfos[j].value);
	}
	batches = add_brackets2(&submit, batches, count, buffers);
	return end_submit(&submit, submit.device->next.QueueSubmit2(queue, count, batches, fence));
}

const struct hook submit_hooks[] = {
	HOOK(QueueSubmit, queue_submit, FRAME_GROUPS),
	HOOK(QueueSubmit2, queue_submit2, FRAME_GROUPS),
	{},
};
