// SPDX-License-Identifier: MIT
/*
 * A layer below katra's that pretends lavapipe has what it lacks. It serves one device.
 *
 *	MOCK_BUDGET	the heap's budget, read at each query; the usage is 1000 more than allocated
 *	MOCK_FRAMES	ends the program after so many presents
 *	MOCK_MAILBOX	makes every swapchain a mailbox, as gamescope's layer does
 *	MOCK_GPU	uncalibrated: no calibration, and a tick of half a nanosecond
 *			narrow: 36 valid bits, with the calibration's taken after a wrap
 *			transfer: the queue is for transfers only
 */
#include "mock.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vk_layer.h>

#include "game/vulkan/compat.h"
#include "util/macros.h"

#define NEXT(name) ((PFN_vk##name)next_device(device, "vk" #name))
#define NEXT_PHYSICAL(name) ((PFN_vk##name)next_instance(instance, "vk" #name))

static PFN_vkGetInstanceProcAddr next_instance;
static PFN_vkGetDeviceProcAddr next_device;
static PFN_vkGetPhysicalDeviceProperties next_properties;
static PFN_vkGetPhysicalDeviceQueueFamilyProperties next_families;
static PFN_vkGetPhysicalDeviceMemoryProperties next_memory;
static PFN_vkEnumerateDeviceExtensionProperties next_extensions;
static VkInstance instance;
static VkDevice device;
static VkDeviceSize allocated;
static char fake_pipelines[16];
static size_t fakes_made;

static bool gpu_is(const char *mode)
{
	const char *chosen = getenv("MOCK_GPU");

	return chosen && !strcmp(chosen, mode);
}

static void *find(const void *info, VkStructureType type)
{
	VkBaseOutStructure *link = ((const VkBaseOutStructure *)info)->pNext;

	while (link && link->sType != type)
		link = link->pNext;
	return link;
}

static VkResult mock_CreateInstance(const VkInstanceCreateInfo *info,
				    const VkAllocationCallbacks *allocator, VkInstance *out)
{
	VkLayerInstanceCreateInfo *link = (void *)info;
	VkResult result;

	do
		link = find(link, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
	while (link->function != VK_LAYER_LINK_INFO);
	next_instance = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	result = NEXT_PHYSICAL(CreateInstance)(info, allocator, out);
	if (result)
		return result;
	/* Later, the loader would answer with the top of the chain. */
	instance = *out;
	next_properties = NEXT_PHYSICAL(GetPhysicalDeviceProperties);
	next_families = NEXT_PHYSICAL(GetPhysicalDeviceQueueFamilyProperties);
	next_memory = NEXT_PHYSICAL(GetPhysicalDeviceMemoryProperties);
	next_extensions = NEXT_PHYSICAL(EnumerateDeviceExtensionProperties);
	return result;
}

static VkResult mock_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
				  const VkAllocationCallbacks *allocator, VkDevice *out)
{
	VkLayerDeviceCreateInfo *link = (void *)info;
	VkResult result;

	do
		link = find(link, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
	while (link->function != VK_LAYER_LINK_INFO);
	next_device = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	result = NEXT_PHYSICAL(CreateDevice)(physical, info, allocator, out);
	device = *out;
	return result;
}

static void replace_extension(VkExtensionProperties *extension, const char *old,
			      VkExtensionProperties new)
{
	if (!strcmp(extension->extensionName, old))
		*extension = new;
}

static VkResult mock_EnumerateDeviceExtensionProperties(VkPhysicalDevice physical,
							const char *layer, uint32_t *count,
							VkExtensionProperties *list)
{
	VkResult result = next_extensions(physical, layer, count, list);

	for (uint32_t i = 0; list && i < *count; i++) {
		replace_extension(&list[i], "VK_EXT_4444_formats",
				  (VkExtensionProperties){ "VK_EXT_memory_budget", 1 });
		if (gpu_is("uncalibrated"))
			replace_extension(&list[i], "VK_EXT_calibrated_timestamps",
					  (VkExtensionProperties){ "VK_EXT_4444_formats", 1 });
	}
	return result;
}

static void mock_GetPhysicalDeviceProperties(VkPhysicalDevice physical,
					     VkPhysicalDeviceProperties *out)
{
	next_properties(physical, out);
	if (gpu_is("uncalibrated"))
		out->limits.timestampPeriod = 0.5F;
}

static void mock_GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice physical, uint32_t *count,
							VkQueueFamilyProperties *out)
{
	next_families(physical, count, out);
	if (out && gpu_is("narrow"))
		out->timestampValidBits = 36;
	if (out && gpu_is("transfer"))
		out->queueFlags = VK_QUEUE_TRANSFER_BIT;
}

static VkResult mock_GetCalibratedTimestampsEXT(VkDevice handle, uint32_t count,
						const VkCalibratedTimestampInfoEXT *clocks,
						uint64_t *times, uint64_t *deviation)
{
	VkResult result = NEXT(GetCalibratedTimestampsEXT)(handle, count, clocks, times, deviation);

	for (uint32_t i = 0; i < count; i++)
		if (gpu_is("narrow") && clocks[i].timeDomain == VK_TIME_DOMAIN_DEVICE_EXT)
			times[i] += 1ULL << 36;
	return result;
}

static void mock_GetPhysicalDeviceMemoryProperties2(VkPhysicalDevice physical,
						    VkPhysicalDeviceMemoryProperties2 *out)
{
	VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget =
		find(out, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT);

	next_memory(physical, &out->memoryProperties);
	if (budget) {
		budget->heapBudget[0] = strtoull(getenv("MOCK_BUDGET") ?: "1", NULL, 0);
		budget->heapUsage[0] = allocated + 1000;
	}
}

static VkResult mock_AllocateMemory(VkDevice handle, const VkMemoryAllocateInfo *info,
				    const VkAllocationCallbacks *allocator, VkDeviceMemory *out)
{
	if (info->allocationSize == MOCK_REFUSED_SIZE)
		return VK_ERROR_OUT_OF_DEVICE_MEMORY;
	allocated += info->allocationSize;
	return NEXT(AllocateMemory)(handle, info, allocator, out);
}

static VkResult mock_MapMemory2KHR(VkDevice handle, const VkMemoryMapInfoKHR *info, void **out)
{
	return NEXT(MapMemory)(handle, info->memory, info->offset, info->size, 0, out);
}

static VkResult mock_UnmapMemory2KHR(VkDevice handle, const VkMemoryUnmapInfoKHR *info)
{
	NEXT(UnmapMemory)(handle, info->memory);
	return VK_SUCCESS;
}

static void mock_GetImageMemoryRequirements2(VkDevice handle,
					     const VkImageMemoryRequirementsInfo2 *info,
					     VkMemoryRequirements2 *out)
{
	const VkImagePlaneMemoryRequirementsInfo *plane =
		find(info, VK_STRUCTURE_TYPE_IMAGE_PLANE_MEMORY_REQUIREMENTS_INFO);

	NEXT(GetImageMemoryRequirements2)(handle, info, out);
	if (plane)
		out->memoryRequirements.size = (VkDeviceSize)MOCK_PLANE_SIZE * plane->planeAspect;
}

static VkResult mock_QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches,
				 VkFence fence)
{
	if (count == MOCK_REFUSED_BATCHES)
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	return NEXT(QueueSubmit)(queue, count, batches, fence);
}

static VkResult mock_QueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *info)
{
	static unsigned long presents;
	VkResult result = NEXT(QueuePresentKHR)(queue, info);

	if (++presents == strtoul(getenv("MOCK_FRAMES") ?: "0", NULL, 0)) {
		fflush(NULL);
		_exit(0);
	}
	return result;
}

static VkResult mock_CreateSwapchainKHR(VkDevice handle, const VkSwapchainCreateInfoKHR *info,
					const VkAllocationCallbacks *allocator, VkSwapchainKHR *out)
{
	VkSwapchainCreateInfoKHR changed = *info;

	if (getenv("MOCK_MAILBOX"))
		changed.presentMode = VK_PRESENT_MODE_MAILBOX_KHR;
	return NEXT(CreateSwapchainKHR)(handle, &changed, allocator, out);
}

static VkResult mock_WaitForPresentKHR(VkDevice handle, VkSwapchainKHR swapchain, uint64_t id,
				       uint64_t timeout)
{
	usleep(timeout / NS_PER_US);
	return VK_TIMEOUT;
}

/* The cache holds the pipelines of more than one stage. */
static VkResult make_ray_pipeline(const VkRayTracingPipelineCreateInfoKHR *info, VkPipeline *out)
{
	VkPipelineCreationFeedbackCreateInfo *feedback =
		find(info, VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
	const VkPipelineCreateFlags2CreateInfoKHR *wide =
		find(info, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);
	uint64_t flags = wide ? wide->flags : info->flags;
	bool hit = info->stageCount > 1;

	*out = VK_NULL_HANDLE;
	if (!hit && flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT)
		return VK_PIPELINE_COMPILE_REQUIRED;
	if (feedback)
		*feedback->pPipelineCreationFeedback = (VkPipelineCreationFeedback){
			VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT |
				(hit ? VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT :
				       0),
			MOCK_COMPILE_NS,
		};
	*out = (VkPipeline)&fake_pipelines[fakes_made++ % sizeof(fake_pipelines)];
	return VK_SUCCESS;
}

static VkResult mock_CreateRayTracingPipelinesKHR(VkDevice handle, VkDeferredOperationKHR operation,
						  VkPipelineCache cache, uint32_t count,
						  const VkRayTracingPipelineCreateInfoKHR *infos,
						  const VkAllocationCallbacks *allocator,
						  VkPipeline *out)
{
	VkResult result = VK_SUCCESS;

	/* The driver would read the create infos later, when a copy of them is gone. */
	if (operation)
		return infos->pNext ? VK_ERROR_UNKNOWN : VK_OPERATION_DEFERRED_KHR;
	for (uint32_t i = 0; i < count; i++)
		result = make_ray_pipeline(&infos[i], &out[i]) ?: result;
	return result;
}

static void mock_DestroyPipeline(VkDevice handle, VkPipeline pipeline,
				 const VkAllocationCallbacks *allocator)
{
	if ((uintptr_t)pipeline - (uintptr_t)fake_pipelines >= sizeof(fake_pipelines))
		NEXT(DestroyPipeline)(handle, pipeline, allocator);
}

/* Callers clean up their own arguments, so this stands in for a function of any type. */
static VkResult succeed(void)
{
	return VK_SUCCESS;
}

#define MOCK(name)                                          \
	{                                                   \
		"vk" #name, (PFN_vkVoidFunction)mock_##name \
	}
#define IGNORE(name)                                    \
	{                                               \
		"vk" #name, (PFN_vkVoidFunction)succeed \
	}

static PFN_vkVoidFunction mock_GetDeviceProcAddr(VkDevice handle, const char *name);

static const struct {
	const char *name;
	PFN_vkVoidFunction function;
} functions[] = {
	MOCK(CreateInstance),
	MOCK(CreateDevice),
	MOCK(GetDeviceProcAddr),
	MOCK(EnumerateDeviceExtensionProperties),
	MOCK(GetPhysicalDeviceProperties),
	MOCK(GetPhysicalDeviceQueueFamilyProperties),
	MOCK(GetPhysicalDeviceMemoryProperties2),
	{ "vkGetPhysicalDeviceMemoryProperties2KHR",
	  (PFN_vkVoidFunction)mock_GetPhysicalDeviceMemoryProperties2 },
	MOCK(GetCalibratedTimestampsEXT),
	MOCK(AllocateMemory),
	MOCK(MapMemory2KHR),
	MOCK(UnmapMemory2KHR),
	MOCK(GetImageMemoryRequirements2),
	MOCK(QueueSubmit),
	MOCK(CreateSwapchainKHR),
	MOCK(QueuePresentKHR),
	MOCK(WaitForPresentKHR),
	MOCK(CreateRayTracingPipelinesKHR),
	MOCK(DestroyPipeline),
	IGNORE(WaitForPresent2KHR),
	IGNORE(LatencySleepNV),
	IGNORE(DeferredOperationJoinKHR),
	IGNORE(DestroyDeferredOperationKHR),
	IGNORE(CmdTraceRaysKHR),
	IGNORE(CmdTraceRaysIndirectKHR),
	IGNORE(CmdDrawMeshTasksEXT),
	IGNORE(CmdDrawMeshTasksIndirectEXT),
	IGNORE(CmdDrawMeshTasksIndirectCountEXT),
	IGNORE(DebugMarkerSetObjectNameEXT),
	IGNORE(CmdDebugMarkerBeginEXT),
	IGNORE(CmdDebugMarkerEndEXT),
	IGNORE(CmdDebugMarkerInsertEXT),
};

static PFN_vkVoidFunction lookup(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (!strcmp(name, functions[i].name))
			return functions[i].function;
	return NULL;
}

static PFN_vkVoidFunction mock_GetDeviceProcAddr(VkDevice handle, const char *name)
{
	return lookup(name) ?: next_device(handle, name);
}

static PFN_vkVoidFunction mock_GetInstanceProcAddr(VkInstance handle, const char *name)
{
	return lookup(name) ?: next_instance ? next_instance(handle, name) : NULL;
}

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface)
{
	interface->pfnGetInstanceProcAddr = mock_GetInstanceProcAddr;
	interface->pfnGetDeviceProcAddr = mock_GetDeviceProcAddr;
	return VK_SUCCESS;
}
