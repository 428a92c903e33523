// SPDX-License-Identifier: MIT
/*
 * A layer below katra's that makes lavapipe a graphics card: with video memory beside the system's,
 * a budget of 256 MiB, and present wait on the screen of screen.c. It serves one device.
 *
 *	CARD_SHRINKS	the present at which the budget falls to 100 MiB. While more than the budget
 *			is in use, each wait for a fence takes 60 ms longer
 *	CARD_VENDOR	the vendor's id
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vk_layer.h>

#include "screen.h"
#include "util/macros.h"

#define MIB (1ULL << 20)
#define OVER_BUDGET_US 60000

#define FIND(info, type) find_in(info, VK_STRUCTURE_TYPE_##type)
#define BELOW(name) ((PFN_vk##name)device_function(the_device, "vk" #name))

static PFN_vkGetInstanceProcAddr instance_function;
static PFN_vkGetDeviceProcAddr device_function;
static struct {
	PFN_vkEnumerateDeviceExtensionProperties extensions;
	PFN_vkGetPhysicalDeviceProperties properties;
	PFN_vkGetPhysicalDeviceFeatures2 features;
	PFN_vkGetPhysicalDeviceMemoryProperties memory;
} physical_below;
static VkInstance the_instance;
static VkDevice the_device;
static bool has_present_wait;
static VkDeviceSize video_bytes, budget = 256 * MIB;

static void *find_in(const void *info, VkStructureType type)
{
	for (VkBaseOutStructure *at = ((const VkBaseOutStructure *)info)->pNext; at; at = at->pNext)
		if (at->sType == type)
			return at;
	return NULL;
}

static unsigned long number_in(const char *variable)
{
	return strtoul(getenv(variable) ?: "0", NULL, 0);
}

static VkResult card_CreateInstance(const VkInstanceCreateInfo *info,
				    const VkAllocationCallbacks *allocator, VkInstance *out)
{
	VkLayerInstanceCreateInfo *link = FIND(info, LOADER_INSTANCE_CREATE_INFO);
	VkResult result;

	while (link->function != VK_LAYER_LINK_INFO)
		link = FIND(link, LOADER_INSTANCE_CREATE_INFO);
	instance_function = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	result = ((PFN_vkCreateInstance)instance_function(NULL, "vkCreateInstance"))(
		info, allocator, out);
	if (result)
		return result;
	the_instance = *out;
#define LOAD(field, name) physical_below.field = (PFN_##name)instance_function(*out, #name)
	LOAD(extensions, vkEnumerateDeviceExtensionProperties);
	LOAD(properties, vkGetPhysicalDeviceProperties);
	LOAD(features, vkGetPhysicalDeviceFeatures2);
	LOAD(memory, vkGetPhysicalDeviceMemoryProperties);
#undef LOAD
	return result;
}

static bool enables(const VkDeviceCreateInfo *info, const char *extension)
{
	unsigned int times = 0;

	for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
		times += !strcmp(info->ppEnabledExtensionNames[i], extension);
	return times == 1;
}

static VkResult card_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
				  const VkAllocationCallbacks *allocator, VkDevice *out)
{
	VkPhysicalDevicePresentIdFeaturesKHR *id =
		FIND(info, PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR);
	VkPhysicalDevicePresentWaitFeaturesKHR *wait =
		FIND(info, PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR);
	VkLayerDeviceCreateInfo *link = FIND(info, LOADER_DEVICE_CREATE_INFO);
	PFN_vkCreateDevice create =
		(PFN_vkCreateDevice)instance_function(the_instance, "vkCreateDevice");
	VkResult result;

	if ((id && find_in(id, id->sType)) || (wait && find_in(wait, wait->sType)))
		errx(1, "card: a feature is in the chain twice");
	has_present_wait = id && id->presentId && enables(info, "VK_KHR_present_id") && wait &&
			   wait->presentWait && enables(info, "VK_KHR_present_wait");
	/* lavapipe would refuse them. */
	if (has_present_wait)
		id->presentId = wait->presentWait = VK_FALSE;
	while (link->function != VK_LAYER_LINK_INFO)
		link = FIND(link, LOADER_DEVICE_CREATE_INFO);
	device_function = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	result = create(physical, info, allocator, out);
	the_device = *out;
	return result;
}

static VkResult card_EnumerateDeviceExtensionProperties(VkPhysicalDevice physical,
							const char *layer, uint32_t *count,
							VkExtensionProperties *list)
{
	static const VkExtensionProperties more[] = { { "VK_EXT_memory_budget", 1 },
						      { "VK_KHR_present_id", 1 },
						      { "VK_KHR_present_wait", 1 } };
	uint32_t room = *count;
	VkResult result = physical_below.extensions(physical, layer, count, list);

	if (list && room < *count + ARRAY_SIZE(more))
		return result;
	if (list)
		memcpy(list + *count, more, sizeof(more));
	*count += ARRAY_SIZE(more);
	return result;
}

static void card_GetPhysicalDeviceProperties(VkPhysicalDevice physical,
					     VkPhysicalDeviceProperties *out)
{
	physical_below.properties(physical, out);
	out->vendorID = number_in("CARD_VENDOR") ?: out->vendorID;
}

static void card_GetPhysicalDeviceFeatures2(VkPhysicalDevice physical,
					    VkPhysicalDeviceFeatures2 *out)
{
	VkPhysicalDevicePresentIdFeaturesKHR *id =
		FIND(out, PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR);
	VkPhysicalDevicePresentWaitFeaturesKHR *wait =
		FIND(out, PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR);

	physical_below.features(physical, out);
	if (id)
		id->presentId = VK_TRUE;
	if (wait)
		wait->presentWait = VK_TRUE;
}

static void card_GetPhysicalDeviceMemoryProperties(VkPhysicalDevice physical,
						   VkPhysicalDeviceMemoryProperties *out)
{
	physical_below.memory(physical, out);
	out->memoryHeapCount = out->memoryTypeCount = 2;
	out->memoryHeaps[0] = (VkMemoryHeap){ 256 * MIB, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT };
	out->memoryHeaps[1] = (VkMemoryHeap){ 1024 * MIB, 0 };
	out->memoryTypes[1] = (VkMemoryType){ VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT, 1 };
}

static void card_GetPhysicalDeviceMemoryProperties2(VkPhysicalDevice physical,
						    VkPhysicalDeviceMemoryProperties2 *out)
{
	VkPhysicalDeviceMemoryBudgetPropertiesEXT *budgets =
		FIND(out, PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT);

	card_GetPhysicalDeviceMemoryProperties(physical, &out->memoryProperties);
	if (!budgets)
		return;
	budgets->heapBudget[0] = budget;
	budgets->heapUsage[0] = video_bytes;
	budgets->heapBudget[1] = 1024 * MIB;
	budgets->heapUsage[1] = 0;
}

/* Only the game's large blocks count, so that the figures are round. */
static VkResult card_AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
				    const VkAllocationCallbacks *allocator, VkDeviceMemory *out)
{
	VkMemoryAllocateInfo plain = *info;

	plain.memoryTypeIndex = 0;
	if (!info->memoryTypeIndex && info->allocationSize >= 64 * MIB) {
		if (video_bytes + info->allocationSize > budget)
			return VK_ERROR_OUT_OF_DEVICE_MEMORY;
		video_bytes += info->allocationSize;
	}
	return BELOW(AllocateMemory)(device, &plain, allocator, out);
}

static VkResult card_WaitForFences(VkDevice device, uint32_t count, const VkFence *fences,
				   VkBool32 all, uint64_t timeout)
{
	if (video_bytes > budget)
		usleep(OVER_BUDGET_US);
	return BELOW(WaitForFences)(device, count, fences, all, timeout);
}

static VkResult card_CreateSwapchainKHR(VkDevice device, const VkSwapchainCreateInfoKHR *info,
					const VkAllocationCallbacks *allocator, VkSwapchainKHR *out)
{
	screen_close();
	return BELOW(CreateSwapchainKHR)(device, info, allocator, out);
}

static void card_DestroySwapchainKHR(VkDevice device, VkSwapchainKHR swapchain,
				     const VkAllocationCallbacks *allocator)
{
	screen_close();
	BELOW(DestroySwapchainKHR)(device, swapchain, allocator);
}

static VkResult card_QueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *info)
{
	static unsigned long presents;
	const VkPresentIdKHR *ids = FIND(info, PRESENT_ID_KHR);
	VkPresentInfoKHR plain = *info;

	if (ids && (!has_present_wait || find_in(ids, ids->sType)))
		errx(1, "card: a present has ids that it may not have");
	if (++presents == number_in("CARD_SHRINKS"))
		budget = 100 * MIB;
	screen_present(ids ? ids->pPresentIds[0] : 0);
	plain.pNext = NULL;
	return BELOW(QueuePresentKHR)(queue, &plain);
}

static VkResult card_WaitForPresentKHR(VkDevice device, VkSwapchainKHR swapchain, uint64_t id,
				       uint64_t timeout)
{
	return screen_wait(id, timeout) ? VK_SUCCESS : VK_TIMEOUT;
}

static PFN_vkVoidFunction card_GetDeviceProcAddr(VkDevice device, const char *name);

static PFN_vkVoidFunction own_function(const char *name)
{
#define OFFER(function)                    \
	if (!strcmp(name, "vk" #function)) \
	return (PFN_vkVoidFunction)card_##function
	OFFER(CreateInstance);
	OFFER(CreateDevice);
	OFFER(GetDeviceProcAddr);
	OFFER(EnumerateDeviceExtensionProperties);
	OFFER(GetPhysicalDeviceProperties);
	OFFER(GetPhysicalDeviceFeatures2);
	OFFER(GetPhysicalDeviceMemoryProperties);
	OFFER(GetPhysicalDeviceMemoryProperties2);
	OFFER(AllocateMemory);
	OFFER(WaitForFences);
	OFFER(CreateSwapchainKHR);
	OFFER(DestroySwapchainKHR);
	OFFER(QueuePresentKHR);
	OFFER(WaitForPresentKHR);
#undef OFFER
	return NULL;
}

static PFN_vkVoidFunction card_GetDeviceProcAddr(VkDevice device, const char *name)
{
	return own_function(name) ?: device_function(device, name);
}

static PFN_vkVoidFunction card_GetInstanceProcAddr(VkInstance instance, const char *name)
{
	return own_function(name) ?: instance_function ? instance_function(instance, name) : NULL;
}

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface)
{
	interface->pfnGetDeviceProcAddr = card_GetDeviceProcAddr;
	interface->pfnGetInstanceProcAddr = card_GetInstanceProcAddr;
	return VK_SUCCESS;
}
