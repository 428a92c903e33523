// SPDX-License-Identifier: MIT
/* Heaps, and their usage against the driver's budget. */
#include "layer.h"

/* Asking enters the kernel, and takes a lock there in some drivers. */
#define BUDGET_INTERVAL_MS 100

static uint32_t now_ms(void)
{
	return clock_ns(CLOCK_MONOTONIC_COARSE) / NS_PER_MS;
}

static bool budget_due(const struct device *device)
{
	return device->has_budget &&
	       now_ms() - load_acquire(&device->budget_ms) >= BUDGET_INTERVAL_MS;
}

static void ask_driver(struct device *device)
{
	VkPhysicalDeviceMemoryBudgetPropertiesEXT answer = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT,
	};
	VkPhysicalDeviceMemoryProperties2 properties = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2,
		.pNext = &answer,
	};

	device->instance->next.GetPhysicalDeviceMemoryProperties2(device->physical, &properties);
	for (uint32_t i = 0; i < device->memory.memoryHeapCount; i++) {
		struct heap *heap = &device->heaps[i];

		heap->budget = answer.heapBudget[i];
		heap->others = heap->budget ? answer.heapUsage[i] - heap->allocated : 0;
	}
	store_release(&device->budget_ms, now_ms());
}

static void send_usage(struct device *device, bool unchanged_too)
{
	struct call counter = { CALL(VK_HEAP_USAGE, OTHER), 0, RESOURCE(DEVICE, device->id) };

	for (uint32_t i = 0; i < device->memory.memoryHeapCount; i++) {
		struct heap *heap = &device->heaps[i];
		const struct katra_vulkan_heap_usage *sent = &heap->sent.heap_usage;
		uint64_t usage = MAX((int64_t)(heap->allocated + heap->others), 0);

		if (!unchanged_too && sent->usage == usage && sent->budget == heap->budget &&
		    sent->allocated == heap->allocated)
			continue;
		heap->sent = *VIEW(heap_usage, .index = i, .usage = usage, .budget = heap->budget,
				   .allocated = heap->allocated);
		call_write(&counter, KATRA_PHASE_COUNTER, &heap->sent);
	}
}

void heaps_describe(struct device *device)
{
	const VkPhysicalDeviceMemoryProperties *memory = &device->memory;
	struct katra_resource resource = RESOURCE(DEVICE, device->id);

	for (uint32_t i = 0; i < memory->memoryHeapCount; i++)
		emit_values(CALL(VK_HEAP, OTHER), resource, 0,
			    VIEW(heap, .index = i, .size = memory->memoryHeaps[i].size,
				 .flags = memory->memoryHeaps[i].flags));
	for (uint32_t i = 0; i < memory->memoryTypeCount; i++)
		emit_values(CALL(VK_MEMORY_TYPE, OTHER), resource, 0,
			    VIEW(memory_type, .index = i, .heap = memory->memoryTypes[i].heapIndex,
				 .flags = memory->memoryTypes[i].propertyFlags));

	pthread_mutex_lock(&device->heap_lock);
	if (device->has_budget)
		ask_driver(device);
	send_usage(device, true);
	pthread_mutex_unlock(&device->heap_lock);
}

/* The driver has just allocated or freed @bytes. */
void heaps_account(struct device *device, uint32_t type, int64_t bytes)
{
	pthread_mutex_lock(&device->heap_lock);
	device->heaps[device->memory.memoryTypes[type].heapIndex].allocated += bytes;
	if (recording()) {
		if (budget_due(device))
			ask_driver(device);
		send_usage(device, false);
	}
	pthread_mutex_unlock(&device->heap_lock);
}

/* Other programs move the budget too. */
void heaps_poll(struct device *device)
{
	if (!recording() || !budget_due(device) || pthread_mutex_trylock(&device->heap_lock))
		return;
	ask_driver(device);
	send_usage(device, false);
	pthread_mutex_unlock(&device->heap_lock);
}
