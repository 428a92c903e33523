/* SPDX-License-Identifier: MIT */
/* The functions that the layer calls in the next layer, or in the driver. */
#ifndef KATRA_VULKAN_DISPATCH_H
#define KATRA_VULKAN_DISPATCH_H

#include "compat.h"

/* clang-format off */
#define INSTANCE_FUNCTIONS(X) \
	X(GetInstanceProcAddr) \
	X(DestroyInstance) \
	X(EnumerateDeviceExtensionProperties) \
	X(GetPhysicalDeviceProperties) \
	X(GetPhysicalDeviceFeatures2) \
	X(CreateWaylandSurfaceKHR) \
	X(DestroySurfaceKHR) \
	X(GetPhysicalDeviceQueueFamilyProperties) \
	X(GetPhysicalDeviceMemoryProperties) \
	X(GetPhysicalDeviceMemoryProperties2) \
	X(GetPhysicalDeviceCalibrateableTimeDomainsEXT)

#define DEVICE_FUNCTIONS(X) \
	X(GetDeviceProcAddr) \
	X(DestroyDevice) \
	X(GetDeviceQueue) \
	X(GetDeviceQueue2) \
	X(QueueSubmit) \
	X(QueueWaitIdle) \
	X(DeviceWaitIdle) \
	X(CreateSwapchainKHR) \
	X(CreateSharedSwapchainsKHR) \
	X(DestroySwapchainKHR) \
	X(AcquireNextImageKHR) \
	X(AcquireNextImage2KHR) \
	X(QueuePresentKHR) \
	X(WaitForPresentKHR) \
	X(WaitForPresent2KHR) \
	X(LatencySleepNV) \
	X(CreateFence) \
	X(ResetFences) \
	X(WaitForFences) \
	X(GetQueryPoolResults) \
	X(CreateShaderModule) \
	X(DestroyShaderModule) \
	X(CreateGraphicsPipelines) \
	X(CreateComputePipelines) \
	X(CreateRayTracingPipelinesKHR) \
	X(DestroyPipeline) \
	X(DeferredOperationJoinKHR) \
	X(DestroyDeferredOperationKHR) \
	X(AllocateMemory) \
	X(FreeMemory) \
	X(MapMemory) \
	X(UnmapMemory) \
	X(CreateBuffer) \
	X(DestroyBuffer) \
	X(CreateImage) \
	X(DestroyImage) \
	X(BindBufferMemory) \
	X(BindImageMemory) \
	X(GetBufferMemoryRequirements) \
	X(GetImageMemoryRequirements) \
	X(DebugMarkerSetObjectNameEXT) \
	X(CmdDebugMarkerBeginEXT) \
	X(CmdDebugMarkerEndEXT) \
	X(CmdDebugMarkerInsertEXT) \
	X(CreateQueryPool) \
	X(DestroyQueryPool) \
	X(CreateCommandPool) \
	X(DestroyCommandPool) \
	X(AllocateCommandBuffers) \
	X(FreeCommandBuffers) \
	X(CmdResetQueryPool) \
	X(CmdWriteTimestamp) \
	X(CmdCopyQueryPoolResults) \
	X(GetCalibratedTimestampsEXT) \
	X(BeginCommandBuffer) \
	X(EndCommandBuffer) \
	X(CmdCopyBuffer) \
	X(CmdCopyImage) \
	X(CmdCopyBufferToImage) \
	X(CmdCopyImageToBuffer) \
	X(CmdUpdateBuffer) \
	X(CmdPipelineBarrier) \
	X(UpdateDescriptorSets) \
	X(CmdDraw) \
	X(CmdDrawIndexed) \
	X(CmdDrawIndirect) \
	X(CmdDrawIndexedIndirect) \
	X(CmdDrawMultiEXT) \
	X(CmdDrawMultiIndexedEXT) \
	X(CmdDrawMeshTasksEXT) \
	X(CmdDrawMeshTasksIndirectEXT) \
	X(CmdDrawMeshTasksIndirectCountEXT) \
	X(CmdDispatch) \
	X(CmdDispatchIndirect) \
	X(CmdTraceRaysKHR) \
	X(CmdTraceRaysIndirectKHR)

/* Device functions of an instance extension. Older loaders give them for the instance only. */
#define DEBUG_FUNCTIONS(X) \
	X(SetDebugUtilsObjectNameEXT) \
	X(QueueBeginDebugUtilsLabelEXT) \
	X(QueueEndDebugUtilsLabelEXT) \
	X(QueueInsertDebugUtilsLabelEXT) \
	X(CmdBeginDebugUtilsLabelEXT) \
	X(CmdEndDebugUtilsLabelEXT) \
	X(CmdInsertDebugUtilsLabelEXT)

/* X(name, extension): these have a second name, which ends in KHR. */
#define PROMOTED_FUNCTIONS(X) \
	X(QueueSubmit2, "VK_KHR_synchronization2") \
	X(CmdPipelineBarrier2, "VK_KHR_synchronization2") \
	X(WaitSemaphores, "VK_KHR_timeline_semaphore") \
	X(SignalSemaphore, "VK_KHR_timeline_semaphore") \
	X(BindBufferMemory2, "VK_KHR_bind_memory2") \
	X(BindImageMemory2, "VK_KHR_bind_memory2") \
	X(GetImageMemoryRequirements2, "VK_KHR_get_memory_requirements2") \
	X(MapMemory2, "VK_KHR_map_memory2") \
	X(UnmapMemory2, "VK_KHR_map_memory2") \
	X(CmdCopyBuffer2, "VK_KHR_copy_commands2") \
	X(CmdCopyImage2, "VK_KHR_copy_commands2") \
	X(CmdCopyBufferToImage2, "VK_KHR_copy_commands2") \
	X(CmdCopyImageToBuffer2, "VK_KHR_copy_commands2") \
	X(UpdateDescriptorSetWithTemplate, "VK_KHR_descriptor_update_template") \
	X(CmdDrawIndirectCount, "VK_KHR_draw_indirect_count") \
	X(CmdDrawIndexedIndirectCount, "VK_KHR_draw_indirect_count") \
	X(CmdDispatchBase, "VK_KHR_device_group") \
	X(CmdPushDescriptorSet, "VK_KHR_push_descriptor")
/* clang-format on */

#define MEMBER(name) PFN_vk##name name;
#define PROMOTED_MEMBER(name, extension) PFN_vk##name##KHR name;

struct instance_functions {
	INSTANCE_FUNCTIONS(MEMBER)
};

struct device_functions {
	DEVICE_FUNCTIONS(MEMBER)
	DEBUG_FUNCTIONS(MEMBER)
	PROMOTED_FUNCTIONS(PROMOTED_MEMBER)
};

#undef MEMBER
#undef PROMOTED_MEMBER

#endif
