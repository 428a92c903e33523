/* SPDX-License-Identifier: MIT */
/* What DXVK, vkd3d-proton and Wine use today, and Debian 12's Vulkan headers do not have yet. */
#ifndef KATRA_VULKAN_COMPAT_H
#define KATRA_VULKAN_COMPAT_H

#include <vulkan/vulkan.h>

/* Its header only points to these. */
struct wl_display;
struct wl_surface;
#include <vulkan/vulkan_wayland.h>

#ifndef VK_KHR_maintenance5
#define VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR ((VkStructureType)1000470005)
#define VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO_KHR ((VkStructureType)1000470006)

typedef struct {
	VkStructureType sType;
	const void *pNext;
	VkFlags64 flags;
} VkPipelineCreateFlags2CreateInfoKHR;

typedef struct {
	VkStructureType sType;
	const void *pNext;
	VkFlags64 usage;
} VkBufferUsageFlags2CreateInfoKHR;
#endif

#ifndef VK_KHR_map_memory2
typedef struct {
	VkStructureType sType;
	const void *pNext;
	VkMemoryMapFlags flags;
	VkDeviceMemory memory;
	VkDeviceSize offset;
	VkDeviceSize size;
} VkMemoryMapInfoKHR;

typedef struct {
	VkStructureType sType;
	const void *pNext;
	VkFlags flags;
	VkDeviceMemory memory;
} VkMemoryUnmapInfoKHR;

typedef VkResult (*PFN_vkMapMemory2KHR)(VkDevice, const VkMemoryMapInfoKHR *, void **);
typedef VkResult (*PFN_vkUnmapMemory2KHR)(VkDevice, const VkMemoryUnmapInfoKHR *);
#endif

#ifndef VK_NV_low_latency2
typedef struct {
	VkStructureType sType;
	const void *pNext;
	VkSemaphore signalSemaphore;
	uint64_t value;
} VkLatencySleepInfoNV;

typedef VkResult (*PFN_vkLatencySleepNV)(VkDevice, VkSwapchainKHR, const VkLatencySleepInfoNV *);
#endif

#ifndef VK_KHR_present_id2
#define VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR ((VkStructureType)1000479001)

typedef VkPresentIdKHR VkPresentId2KHR;
#endif

#ifndef VK_KHR_present_wait2
#define VK_STRUCTURE_TYPE_PRESENT_WAIT_2_INFO_KHR ((VkStructureType)1000480002)
#define VK_SWAPCHAIN_CREATE_PRESENT_WAIT_2_BIT_KHR 0x80

typedef struct {
	VkStructureType sType;
	const void *pNext;
	uint64_t presentId;
	uint64_t timeout;
} VkPresentWait2InfoKHR;

typedef VkResult (*PFN_vkWaitForPresent2KHR)(VkDevice, VkSwapchainKHR,
					     const VkPresentWait2InfoKHR *);
#endif

#endif
