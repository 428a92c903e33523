// SPDX-License-Identifier: MIT
#include "gfx.h"

#include <err.h>

#include "util/macros.h"

void gfx_check(VkResult result, const char *call)
{
	if (result != VK_SUCCESS && result != VK_SUBOPTIMAL_KHR)
		errx(1, "%s: VkResult %d", call, result);
}

PFN_vkVoidFunction gfx_function(const struct gfx *gfx, const char *name)
{
	PFN_vkVoidFunction function = vkGetDeviceProcAddr(gfx->device, name);

	if (!function)
		errx(1, "the device has no %s", name);
	return function;
}

static void create_instance(struct gfx *gfx)
{
	static const char *const extensions[] = { "VK_KHR_surface", "VK_KHR_xcb_surface",
						  "VK_EXT_debug_utils", "VK_EXT_debug_report" };
	VkApplicationInfo application = { GFX_TYPE(APPLICATION_INFO),
					  .apiVersion = VK_API_VERSION_1_3 };
	VkInstanceCreateInfo info = {
		GFX_TYPE(INSTANCE_CREATE_INFO),
		.pApplicationInfo = &application,
		.enabledExtensionCount = ARRAY_SIZE(extensions),
		.ppEnabledExtensionNames = extensions,
	};
	uint32_t count = 1;

	GFX_CHECK(vkCreateInstance(&info, NULL, &gfx->instance));
	if (vkEnumeratePhysicalDevices(gfx->instance, &count, &gfx->physical) < 0 || !count)
		errx(1, "no Vulkan device");
}

static void create_device(struct gfx *gfx)
{
	const char *extensions[16] = { "VK_KHR_swapchain" };
	VkPhysicalDeviceVulkan13Features features13 = {
		GFX_TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES),
		.pNext = gfx->features,
		.synchronization2 = VK_TRUE,
		.dynamicRendering = VK_TRUE,
		.pipelineCreationCacheControl = VK_TRUE,
	};
	VkPhysicalDeviceVulkan12Features features12 = {
		GFX_TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES),
		.pNext = &features13,
		.timelineSemaphore = VK_TRUE,
		.drawIndirectCount = VK_TRUE,
	};
	VkDeviceQueueCreateInfo queue = { GFX_TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
					  .pQueuePriorities = &(float){ 1 } };
	VkDeviceCreateInfo info = {
		GFX_TYPE(DEVICE_CREATE_INFO), .pNext = &features12,
		.queueCreateInfoCount = 1,    .pQueueCreateInfos = &queue,
		.enabledExtensionCount = 1,   .ppEnabledExtensionNames = extensions,
	};

	for (size_t i = 0; gfx->extensions && gfx->extensions[i] && i + 1 < ARRAY_SIZE(extensions);
	     i++)
		extensions[info.enabledExtensionCount++] = gfx->extensions[i];
	GFX_CHECK(vkCreateDevice(gfx->physical, &info, NULL, &gfx->device));
	vkGetDeviceQueue(gfx->device, 0, 0, &gfx->queue);
}

static void create_layout(struct gfx *gfx)
{
	VkDescriptorSetLayoutBinding binding = { 0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
						 VK_SHADER_STAGE_COMPUTE_BIT };
	VkDescriptorSetLayoutCreateInfo set = { GFX_TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
						.bindingCount = 1, .pBindings = &binding };
	VkPipelineLayoutCreateInfo layout = {
		GFX_TYPE(PIPELINE_LAYOUT_CREATE_INFO),
		.setLayoutCount = 1,
		.pSetLayouts = &gfx->set_layout,
		.pushConstantRangeCount = 1,
		.pPushConstantRanges = &(VkPushConstantRange){ VK_SHADER_STAGE_COMPUTE_BIT, 0, 4 },
	};

	GFX_CHECK(vkCreateDescriptorSetLayout(gfx->device, &set, NULL, &gfx->set_layout));
	GFX_CHECK(vkCreatePipelineLayout(gfx->device, &layout, NULL, &gfx->layout));
}

void gfx_open(struct gfx *gfx)
{
	VkCommandPoolCreateInfo pool = { GFX_TYPE(COMMAND_POOL_CREATE_INFO),
					 .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT };
	VkCommandBufferAllocateInfo commands = { GFX_TYPE(COMMAND_BUFFER_ALLOCATE_INFO),
						 .commandBufferCount = 1 };
	VkFenceCreateInfo fence = { GFX_TYPE(FENCE_CREATE_INFO) };

	create_instance(gfx);
	create_device(gfx);
	create_layout(gfx);
	GFX_CHECK(vkCreateCommandPool(gfx->device, &pool, NULL, &gfx->pool));
	commands.commandPool = gfx->pool;
	GFX_CHECK(vkAllocateCommandBuffers(gfx->device, &commands, &gfx->commands));
	GFX_CHECK(vkCreateFence(gfx->device, &fence, NULL, &gfx->fence));
}

void gfx_close(struct gfx *gfx)
{
	vkDestroyFence(gfx->device, gfx->fence, NULL);
	vkDestroyCommandPool(gfx->device, gfx->pool, NULL);
	vkDestroyPipelineLayout(gfx->device, gfx->layout, NULL);
	vkDestroyDescriptorSetLayout(gfx->device, gfx->set_layout, NULL);
	vkDestroyDevice(gfx->device, NULL);
	vkDestroyInstance(gfx->instance, NULL);
}

void gfx_name(struct gfx *gfx, VkObjectType type, uint64_t handle, const char *name)
{
	VkDebugUtilsObjectNameInfoEXT info = { GFX_TYPE(DEBUG_UTILS_OBJECT_NAME_INFO_EXT),
					       .objectType = type, .objectHandle = handle,
					       .pObjectName = name };

	GFX_CHECK(GFX_CALL(gfx, vkSetDebugUtilsObjectNameEXT)(gfx->device, &info));
}

VkCommandBuffer gfx_begin(struct gfx *gfx)
{
	VkCommandBufferBeginInfo info = { GFX_TYPE(COMMAND_BUFFER_BEGIN_INFO),
					  .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT };

	GFX_CHECK(vkBeginCommandBuffer(gfx->commands, &info));
	return gfx->commands;
}

void gfx_submit(struct gfx *gfx, VkSemaphore wait, VkSemaphore signal)
{
	VkSubmitInfo info = {
		GFX_TYPE(SUBMIT_INFO),
		.waitSemaphoreCount = !!wait,
		.pWaitSemaphores = &wait,
		.pWaitDstStageMask = &(VkPipelineStageFlags){ VK_PIPELINE_STAGE_ALL_COMMANDS_BIT },
		.commandBufferCount = 1,
		.pCommandBuffers = &gfx->commands,
		.signalSemaphoreCount = !!signal,
		.pSignalSemaphores = &signal,
	};

	GFX_CHECK(vkEndCommandBuffer(gfx->commands));
	GFX_CHECK(vkQueueSubmit(gfx->queue, 1, &info, gfx->fence));
}

void gfx_wait(struct gfx *gfx)
{
	GFX_CHECK(vkWaitForFences(gfx->device, 1, &gfx->fence, VK_TRUE, UINT64_MAX));
	GFX_CHECK(vkResetFences(gfx->device, 1, &gfx->fence));
}

VkDeviceMemory gfx_allocate(struct gfx *gfx, VkDeviceSize size, const void *chain)
{
	VkMemoryAllocateInfo info = { GFX_TYPE(MEMORY_ALLOCATE_INFO), .pNext = chain,
				      .allocationSize = size };
	VkDeviceMemory memory;

	GFX_CHECK(vkAllocateMemory(gfx->device, &info, NULL, &memory));
	return memory;
}

VkBuffer gfx_buffer(struct gfx *gfx, VkDeviceSize size, VkBufferUsageFlags usage)
{
	VkBufferCreateInfo info = { GFX_TYPE(BUFFER_CREATE_INFO), .size = size, .usage = usage };
	VkBuffer buffer;

	GFX_CHECK(vkCreateBuffer(gfx->device, &info, NULL, &buffer));
	return buffer;
}

VkImage gfx_image(struct gfx *gfx, uint32_t size, VkImageTiling tiling, VkImageUsageFlags usage)
{
	VkImageCreateInfo info = {
		GFX_TYPE(IMAGE_CREATE_INFO),
		.imageType = VK_IMAGE_TYPE_2D,
		.format = VK_FORMAT_R8G8B8A8_UNORM,
		.extent = { size, size, 1 },
		.mipLevels = 1,
		.arrayLayers = 1,
		.samples = VK_SAMPLE_COUNT_1_BIT,
		.tiling = tiling,
		.usage = usage,
	};
	VkImage image;

	GFX_CHECK(vkCreateImage(gfx->device, &info, NULL, &image));
	return image;
}

struct gfx_buffer gfx_bound_buffer(struct gfx *gfx, VkDeviceSize size, VkBufferUsageFlags usage)
{
	struct gfx_buffer bound = { gfx_buffer(gfx, size, usage) };
	VkMemoryRequirements needs;

	vkGetBufferMemoryRequirements(gfx->device, bound.buffer, &needs);
	bound.memory = gfx_allocate(gfx, needs.size, NULL);
	GFX_CHECK(vkBindBufferMemory(gfx->device, bound.buffer, bound.memory, 0));
	return bound;
}

void gfx_free_buffer(struct gfx *gfx, struct gfx_buffer buffer)
{
	vkDestroyBuffer(gfx->device, buffer.buffer, NULL);
	vkFreeMemory(gfx->device, buffer.memory, NULL);
}

void gfx_transition(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to)
{
	VkImageMemoryBarrier barrier = {
		GFX_TYPE(IMAGE_MEMORY_BARRIER),
		.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
		.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
		.oldLayout = from,
		.newLayout = to,
		.image = image,
		.subresourceRange = { VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1 },
	};

	vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
			     VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
}
