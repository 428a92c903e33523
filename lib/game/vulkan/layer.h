/* SPDX-License-Identifier: MIT */
/*
 * What the parts of the Vulkan layer share.
 * docs/reference/vulkan.md lists the events that they write.
 */
#ifndef KATRA_VULKAN_LAYER_H
#define KATRA_VULKAN_LAYER_H

#include <stdbool.h>
#include <vulkan/vk_layer.h>

#include <katra/vulkan.h>

#include "dispatch.h"
#include "emit.h"
#include "objects.h"
#include "registry.h"
#include "util/clock.h"

/* A handle as a number: in 32 bits, only the dispatchable ones are pointers. */
#define HANDLE(handle) ((uint64_t)(handle))
#define DISPATCHABLE(handle) ((uint64_t)(uintptr_t)(handle))
#define COMMANDS(handle) RESOURCE(COMMAND_BUFFER, DISPATCHABLE(handle))

struct instance {
	struct instance_functions next;
	VkInstance handle;
	struct registry_slot *slot;
	uint32_t api_version;
	uint32_t groups; /* that may be recorded; calls for the others are not intercepted */
	bool serves_opengl; /* its presents come from the program's OpenGL swaps */
	bool below_gamescope;
	struct table wayland_surfaces;
};

/* The preload asks about the frames of OpenGL itself. */
static inline bool may_time_display(const struct instance *instance)
{
	return instance->groups & KATRA_GROUP_VULKAN && instance->groups & KATRA_GROUP_GPU &&
	       !instance->serves_opengl;
}

struct queue {
	VkQueue handle; /* atomic; NULL until the program asks for the queue */
	uint64_t id;
	uint32_t family, index;
	VkDeviceQueueCreateFlags flags;
	uint32_t timestamp_bits; /* 0 when the queue cannot be timed */
	struct gpu_timer *timer; /* atomic; made at the first timed submit */
};

struct heap {
	uint64_t allocated;
	uint64_t others; /* the driver's usage less allocated, when last asked; it may wrap */
	uint64_t budget;
	union katra_vulkan_view sent;
};

struct device {
	struct device_functions next;
	VkDevice handle;
	VkPhysicalDevice physical;
	struct instance *instance;
	struct registry_slot *slot;
	PFN_vkSetDeviceLoaderData set_loader_data;
	uint64_t id;
	VkPhysicalDeviceProperties properties;
	VkPhysicalDeviceMemoryProperties memory;
	bool has_feedback, has_budget, has_calibration;
	bool present_waits, own_present_ids;

	struct objects objects;
	struct table shaders, deferred, labels, passes, displays;

	pthread_mutex_t heap_lock;
	struct heap heaps[VK_MAX_MEMORY_HEAPS];
	uint32_t budget_ms; /* atomic; when the driver was last asked */

	/* Atomic; of the last vkLatencySleepNV(). */
	__aligned_u64 latency_semaphore, latency_value;

	uint32_t queue_count;
	struct queue queues[];
};

static inline struct device *device_of(const void *handle)
{
	return registry_find(dispatch_key(handle))->value;
}

static inline struct queue *queue_of(struct device *device, VkQueue handle)
{
	for (uint32_t i = 0; i < device->queue_count; i++)
		if (load_acquire(&device->queues[i].handle) == handle)
			return &device->queues[i];
	return NULL;
}

static inline uint64_t queue_id(struct device *device, VkQueue handle)
{
	struct queue *queue = queue_of(device, handle);

	return queue ? queue->id : 0;
}

static inline const void *chain_find(const void *chain, VkStructureType type)
{
	const VkBaseInStructure *link = chain;

	while (link && link->sType != type)
		link = link->pNext;
	return link;
}

#define CHAINED(info, type) chain_find((info)->pNext, VK_STRUCTURE_TYPE_##type)

/* A function that the layer intercepts, if any of @groups may be recorded. */
struct hook {
	const char *name; /* without "vk"; it also matches with "KHR" after it */
	PFN_vkVoidFunction function;
	uint32_t groups;
};

/* The conditional makes the compiler check the function's type. */
#define HOOK(name, function, groups)                                                              \
	{                                                                                         \
#name, (PFN_vkVoidFunction)(1 ? function : ((struct device_functions *)0)->name), \
			groups                                                                    \
	}

/* The hooks that keep objects' ids, and those at which GPU time is read back. */
#define OBJECT_GROUPS (KATRA_GROUP_VULKAN | KATRA_GROUP_COMMANDS)
#define FRAME_GROUPS (KATRA_GROUP_VULKAN | KATRA_GROUP_GPU)

/* Each ends with an empty entry. */
extern const struct hook device_hooks[], submit_hooks[], swapchain_hooks[], sync_hooks[],
	shader_hooks[], pipeline_hooks[], memory_hooks[], resource_hooks[], debug_hooks[],
	command_hooks[], copy_hooks[], draw_hooks[], reflex_hooks[], surface_hooks[];

/* extensions.c */
struct extensions {
	const char **names;
	uint32_t count;
	VkExtensionProperties
		*offered; /* by the device, once extensions_add_to_device() has asked */
	uint32_t offered_count;
};

bool extensions_copy(struct extensions *list, const char *const *names, uint32_t count);
bool extensions_have(const struct extensions *list, const char *name);
bool extensions_offer(const struct extensions *list, const char *name);
void extensions_add(struct extensions *list, const char *name);
void extensions_free(struct extensions *list);
void extensions_add_to_instance(struct extensions *list, const struct instance *instance);
void extensions_add_to_device(struct extensions *list, struct device *device);

/* device.c */
VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
		       const VkAllocationCallbacks *allocator, VkDevice *out);

/* heaps.c */
void heaps_describe(struct device *device);
void heaps_account(struct device *device, uint32_t type, int64_t bytes);
void heaps_poll(struct device *device);

/* shader.c */
uint32_t shader_stage(VkShaderStageFlagBits stage);
uint64_t shader_hash(struct device *device, const VkPipelineShaderStageCreateInfo *stage);

/* reflex.c */
bool reflex_sleeps_in(struct device *device, const VkSemaphoreWaitInfo *info);

/* gamescope.c. @below are the links that the loader gave this layer. */
bool gamescope_is_above(const VkLayerInstanceLink *below);

/* passes.c */
void passes_add(struct device *device, VkCommandBuffer commands, const char *label);
void passes_forget(struct device *device, VkCommandBuffer commands);
void passes_submit(struct device *device, VkCommandBuffer commands, const struct call *submit);

/* debug.c */
void labels_close(struct device *device, VkCommandBuffer commands);

#endif
