// SPDX-License-Identifier: MIT
#include "analysis/gpu/heaps.h"

#define DEVICE_LOCAL 0x1
#define OUT_OF_DEVICE_MEMORY (-2)

#define PROCESSES_MAX 1024
#define DEVICES_MAX 4
#define ALLOCATING_MAX 8

/* Allocators stop a block short of the budget. The gap keeps a heap from filling again and again.
 */
#define FULL_FROM(budget) ((budget) - (budget) / 32)
#define FULL_UNTIL(budget) ((budget) - (budget) / 16)

/* Signs of shortage that are this close together are one. */
#define SAME_SHORTAGE_NS NS_PER_S

/* An allocator that is refused tries the next memory type at once. */
#define RETRY_NS (100 * NS_PER_MS)

struct device {
	uint64_t id;
	uint64_t index, size; /* of its video memory */
	uint64_t local; /* a bit for each heap that is on the device */
	uint64_t allocated;
	struct heap_level level;
};

struct allocating {
	uint64_t span;
	struct katra_vulkan_allocation request;
};

struct process {
	struct device devices[DEVICES_MAX];
	struct allocating allocating[ALLOCATING_MAX]; /* by the low bits of the thread's id */
	uint64_t refused_at, refused_size;
};

/* The one with most memory is the one that the game draws with. */
static struct device *main_device(struct process *process)
{
	struct device *most = process->devices;

	for (size_t i = 1; i < DEVICES_MAX; i++)
		if (process->devices[i].allocated > most->allocated)
			most = &process->devices[i];
	return most;
}

static struct device *device_of(struct process *process, uint64_t id, bool add)
{
	struct device *least = process->devices;

	for (size_t i = 0; i < DEVICES_MAX; i++) {
		struct device *device = &process->devices[i];

		if (device->id == id)
			return device;
		if (least->id && (!device->id || device->allocated < least->allocated))
			least = device;
	}
	if (!add)
		return NULL;
	*least = (struct device){ id };
	return least;
}

static void note_heap(struct device *device, const struct katra_vulkan_heap *heap)
{
	if (!(heap->flags & DEVICE_LOCAL) || heap->index >= 64)
		return;
	device->local |= 1ULL << heap->index;
	if (heap->size > device->size) {
		device->index = heap->index;
		device->size = heap->size;
	}
}

static void note_shortage(struct heap_level *level, uint64_t time)
{
	if (time - level->short_at > SAME_SHORTAGE_NS)
		level->refused = level->passed_over = false;
	level->short_at = time;
}

static void publish(struct heaps *heaps, struct device *device, const struct ktr_event *event)
{
	device->level.time = event->time;
	device->level.pid = ktr_process(event);
	*(struct heap_level *)recent_add(&heaps->levels, sizeof(device->level), event->time) =
		device->level;
}

static double fill_of(uint64_t usage, uint64_t budget)
{
	return budget ? (double)usage / (double)budget : 0;
}

/* A heap that is full when it is first seen may have been so for hours. */
static void note_usage(struct device *device, const struct ktr_event *event, struct gpu_use *use)
{
	const struct katra_vulkan_heap_usage *now = &event->payload->vulkan.heap_usage;
	struct heap_level *level = &device->level;
	bool full = now->budget &&
		    now->usage >= (level->full ? FULL_UNTIL(now->budget) : FULL_FROM(now->budget));

	if (full && !level->full && level->budget)
		note_shortage(level, event->time);
	level->full = full;
	level->usage = now->usage;
	level->budget = now->budget;
	device->allocated = now->allocated;
	if (use &&
	    fill_of(now->usage, now->budget) > fill_of(use->usage_bytes, use->budget_bytes)) {
		use->usage_bytes = now->usage;
		use->budget_bytes = now->budget;
	}
}

/* Whether system memory was taken because video memory had no room. */
static bool is_fallback(const struct process *process, const struct device *device,
			const struct katra_vulkan_allocation *request, uint64_t time)
{
	const struct heap_level *level = &device->level;

	if (request->heap >= 64 || device->local >> request->heap & 1)
		return false;
	return (process->refused_at && time - process->refused_at <= RETRY_NS &&
		request->size <= process->refused_size) ||
	       (level->budget && add_capped(level->usage, request->size) > level->budget);
}

/* Returns whether the allocation was a sign of shortage. */
static bool note_allocation(struct process *process, struct device *device,
			    const struct ktr_event *event, struct gpu_use *use)
{
	struct allocating *call = &process->allocating[event->tid % ALLOCATING_MAX];
	int32_t result = event->payload->vulkan.end.result;
	bool refused, fallback;

	if (event->phase == KATRA_PHASE_BEGIN)
		*call = (struct allocating){ event->span, event->payload->vulkan.allocation };
	if (event->phase != KATRA_PHASE_END || call->span != event->span || !device->size)
		return false;
	refused = result == OUT_OF_DEVICE_MEMORY && call->request.heap == device->index;
	fallback = !result && is_fallback(process, device, &call->request, event->time);
	if (use) {
		use->failed_allocations += result < 0;
		use->fallback_allocations += fallback;
	}
	if (!refused && !fallback)
		return false;
	note_shortage(&device->level, event->time);
	device->level.refused |= refused;
	device->level.passed_over |= fallback;
	process->refused_at = refused ? event->time : 0;
	process->refused_size = call->request.size;
	return true;
}

void heaps_event(struct heaps *heaps, const struct ktr_event *event, struct gpu_use *use)
{
	struct process *process;
	struct device *device;

	if (event->payload_type != KATRA_PAYLOAD_VULKAN)
		return;
	if (heaps->processes.count == PROCESSES_MAX)
		map_clear(&heaps->processes, free);
	process = map_get_or_add(&heaps->processes, ktr_process(event), sizeof(*process));
	if (event->kind == KATRA_KIND_VK_MEMORY_ALLOC) {
		if (note_allocation(process, main_device(process), event, use))
			publish(heaps, main_device(process), event);
		return;
	}
	device = device_of(process, event->resource.id, event->kind == KATRA_KIND_VK_HEAP);
	if (event->kind == KATRA_KIND_VK_HEAP) {
		note_heap(device, &event->payload->vulkan.heap);
	} else if (device && device->size &&
		   event->payload->vulkan.heap_usage.index == device->index) {
		note_usage(device, event, use);
		if (device == main_device(process))
			publish(heaps, device, event);
	}
}

const struct heap_level *heaps_at(const struct heaps *heaps, uint32_t pid, uint64_t time,
				  uint64_t *budget)
{
	const struct heap_level *level;

	for_each_recent_before(&heaps->levels, level, time, budget)
		if (level->pid == pid)
			break;
	return level;
}

void heaps_free(struct heaps *heaps)
{
	map_clear(&heaps->processes, free);
	free(heaps->levels.ring);
}
