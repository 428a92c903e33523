// SPDX-License-Identifier: MIT
/* Devices and their queues. */
#include <stdlib.h>

#include "display.h"
#include "gpu.h"
#include "layer.h"

static VkLayerDeviceCreateInfo *find_link(const VkDeviceCreateInfo *info, VkLayerFunction function)
{
	const VkLayerDeviceCreateInfo *link = (const void *)info;

	do
		link = CHAINED(link, LOADER_DEVICE_CREATE_INFO);
	while (link && link->function != function);
	return (VkLayerDeviceCreateInfo *)link;
}

static PFN_vkVoidFunction load_debug(const struct device *device, const char *name)
{
	const struct instance *instance = device->instance;

	return device->next.GetDeviceProcAddr(device->handle, name) ?:
		       instance->next.GetInstanceProcAddr(instance->handle, name);
}

/* Another layer may offer a name that the program may not call, so the extension decides. */
static PFN_vkVoidFunction load_promoted(const struct device *device, const char *core,
					const char *alias, bool extension_enabled)
{
	PFN_vkGetDeviceProcAddr get = device->next.GetDeviceProcAddr;

	return get(device->handle, extension_enabled ? alias : core) ?:
		       get(device->handle, extension_enabled ? core : alias);
}

static void load_functions(struct device *device, PFN_vkGetDeviceProcAddr get,
			   const struct extensions *enabled)
{
	struct device_functions *next = &device->next;

#define LOAD(name) next->name = (PFN_vk##name)get(device->handle, "vk" #name);
	DEVICE_FUNCTIONS(LOAD)
#undef LOAD
	next->GetDeviceProcAddr = get;
#define LOAD(name) next->name = (PFN_vk##name)load_debug(device, "vk" #name);
	DEBUG_FUNCTIONS(LOAD)
#undef LOAD
#define LOAD(name, extension)                                                               \
	next->name = (PFN_vk##name##KHR)load_promoted(device, "vk" #name, "vk" #name "KHR", \
						      extensions_have(enabled, extension));
	PROMOTED_FUNCTIONS(LOAD)
#undef LOAD
}

/* Queries are reset and copied on the queue itself, which a transfer queue cannot do. */
static uint32_t timestamp_bits(const struct device *device, uint32_t family)
{
	VkQueueFamilyProperties families[32];
	uint32_t count = ARRAY_SIZE(families);

	device->instance->next.GetPhysicalDeviceQueueFamilyProperties(device->physical, &count,
								      NULL);
	count = MIN(count, ARRAY_SIZE(families));
	device->instance->next.GetPhysicalDeviceQueueFamilyProperties(device->physical, &count,
								      families);
	if (family >= count ||
	    !(families[family].queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)))
		return 0;
	return families[family].timestampValidBits;
}

static void list_queues(struct device *device, const VkDeviceCreateInfo *info)
{
	const VkDeviceGroupDeviceCreateInfo *group = CHAINED(info, DEVICE_GROUP_DEVICE_CREATE_INFO);
	bool timed = device->instance->groups & KATRA_GROUP_GPU && device->set_loader_data &&
		     !(group && group->physicalDeviceCount > 1);

	for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
		const VkDeviceQueueCreateInfo *queues = &info->pQueueCreateInfos[i];
		uint32_t family = queues->queueFamilyIndex;
		uint32_t bits = timed && !queues->flags ? timestamp_bits(device, family) : 0;

		for (uint32_t index = 0; index < queues->queueCount; index++)
			device->queues[device->queue_count++] = (struct queue){
				.id = object_new_id(),
				.family = family,
				.index = index,
				.flags = queues->flags,
				.timestamp_bits = bits,
			};
	}
}

static struct device *allocate_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info)
{
	VkLayerDeviceCreateInfo *callback = find_link(info, VK_LOADER_DATA_CALLBACK);
	struct device *device;
	size_t queues = 0;

	for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
		queues += info->pQueueCreateInfos[i].queueCount;
	device = calloc(1, sizeof(*device) + queues * sizeof(struct queue));
	if (!device)
		return NULL;
	device->id = object_new_id();
	device->physical = physical;
	device->instance = registry_get(physical);
	device->set_loader_data = callback ? callback->u.pfnSetDeviceLoaderData : NULL;
	device->instance->next.GetPhysicalDeviceProperties(physical, &device->properties);
	device->instance->next.GetPhysicalDeviceMemoryProperties(physical, &device->memory);
	list_queues(device, info);
	return device;
}

static VkResult create_next(struct device *device, const VkDeviceCreateInfo *info,
			    const VkAllocationCallbacks *allocator, VkDevice *out)
{
	VkLayerDeviceCreateInfo *link = find_link(info, VK_LAYER_LINK_INFO);
	VkDeviceCreateInfo extended = *info;
	struct display_features features;
	PFN_vkGetDeviceProcAddr get;
	PFN_vkCreateDevice create;
	struct extensions list;
	VkResult result;

	if (!link)
		return VK_ERROR_INITIALIZATION_FAILED;
	if (!extensions_copy(&list, info->ppEnabledExtensionNames, info->enabledExtensionCount))
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	extensions_add_to_device(&list, device);
	present_wait_enable(device, &extended, &list, &features);
	extended.ppEnabledExtensionNames = list.names;
	extended.enabledExtensionCount = list.count;

	get = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
	create = (PFN_vkCreateDevice)link->u.pLayerInfo->pfnNextGetInstanceProcAddr(
		device->instance->handle, "vkCreateDevice");
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	result = create(device->physical, &extended, allocator, out);
	if (result == VK_SUCCESS) {
		device->handle = *out;
		load_functions(device, get, &list);
		device->present_waits = device->present_waits && device->next.WaitForPresentKHR;
	}
	extensions_free(&list);
	return result;
}

/* A device or a queue is an object only so that it can have a name. */
static void add_nameable(struct device *device, enum object_type type, uint64_t id, void *handle)
{
	struct object *object = object_new(type, id, 0);

	if (object)
		object_add(device, object, DISPATCHABLE(handle));
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
		       const VkAllocationCallbacks *allocator, VkDevice *out)
{
	struct device *device = allocate_device(physical, info);
	VkResult result = VK_ERROR_OUT_OF_HOST_MEMORY;

	if (!device)
		return result;
	device->slot = registry_reserve(device);
	if (!device->slot)
		goto free_device;
	result = create_next(device, info, allocator, out);
	if (result != VK_SUCCESS)
		goto release_slot;

	objects_init(device);
	table_init(&device->shaders);
	table_init(&device->deferred);
	table_init(&device->labels);
	table_init(&device->passes);
	table_init(&device->displays);
	pthread_mutex_init(&device->heap_lock, NULL);
	registry_publish(device->slot, *out);
	add_nameable(device, OBJECT_DEVICE, device->id, *out);
	return VK_SUCCESS;

release_slot:
	registry_release(device->slot);
free_device:
	free(device);
	return result;
}

static void destroy_device(VkDevice handle, const VkAllocationCallbacks *allocator)
{
	struct device *device = handle ? registry_get(handle) : NULL;

	if (!device)
		return;
	display_destroy(device);
	gpu_destroy(device);
	objects_destroy(device);
	table_destroy(&device->shaders, free);
	table_destroy(&device->deferred, free);
	table_destroy(&device->labels, free);
	table_destroy(&device->passes, free);
	pthread_mutex_destroy(&device->heap_lock);
	registry_release(device->slot);
	device->next.DestroyDevice(handle, allocator);
	free(device);
}

static void note_queue(struct device *device, uint32_t family, uint32_t index,
		       VkDeviceQueueCreateFlags flags, VkQueue handle)
{
	for (uint32_t i = 0; handle && i < device->queue_count; i++) {
		struct queue *queue = &device->queues[i];

		if (queue->family == family && queue->index == index && queue->flags == flags &&
		    !__atomic_exchange_n(&queue->handle, handle, __ATOMIC_ACQ_REL))
			add_nameable(device, OBJECT_QUEUE, queue->id, handle);
	}
}

static void get_device_queue(VkDevice handle, uint32_t family, uint32_t index, VkQueue *out)
{
	struct device *device = device_of(handle);

	device->next.GetDeviceQueue(handle, family, index, out);
	note_queue(device, family, index, 0, *out);
}

static void get_device_queue2(VkDevice handle, const VkDeviceQueueInfo2 *info, VkQueue *out)
{
	struct device *device = device_of(handle);

	device->next.GetDeviceQueue2(handle, info, out);
	note_queue(device, info->queueFamilyIndex, info->queueIndex, info->flags, *out);
}

const struct hook device_hooks[] = {
	HOOK(DestroyDevice, destroy_device, KATRA_GROUPS_ALL),
	HOOK(GetDeviceQueue, get_device_queue, KATRA_GROUPS_ALL),
	HOOK(GetDeviceQueue2, get_device_queue2, KATRA_GROUPS_ALL),
	{},
};
