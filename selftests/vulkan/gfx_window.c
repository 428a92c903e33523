// SPDX-License-Identifier: MIT
#define VK_USE_PLATFORM_XCB_KHR
#include "gfx.h"

#include <err.h>

#define MAX_WINDOWS 4

static void create_swapchain(struct gfx *gfx, struct gfx_window *window)
{
	VkSwapchainCreateInfoKHR info = {
		GFX_TYPE(SWAPCHAIN_CREATE_INFO_KHR),
		.surface = window->surface,
		.imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
		.imageArrayLayers = 1,
		.imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
		.preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
		.compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
		.presentMode = window->mode,
		.oldSwapchain = window->swapchain,
	};
	VkSurfaceCapabilitiesKHR limits;
	uint32_t count = GFX_MAX_IMAGES;

	GFX_CHECK(
		vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gfx->physical, window->surface, &limits));
	info.minImageCount = limits.minImageCount;
	info.imageExtent = limits.currentExtent;
	GFX_CHECK(vkCreateSwapchainKHR(gfx->device, &info, NULL, &window->swapchain));
	vkDestroySwapchainKHR(gfx->device, info.oldSwapchain, NULL);
	GFX_CHECK(vkGetSwapchainImagesKHR(gfx->device, window->swapchain, &count, window->images));
}

void gfx_window_open(struct gfx *gfx, struct gfx_window *window)
{
	VkXcbSurfaceCreateInfoKHR surface = { GFX_TYPE(XCB_SURFACE_CREATE_INFO_KHR) };
	VkSemaphoreCreateInfo semaphore = { GFX_TYPE(SEMAPHORE_CREATE_INFO) };
	xcb_connection_t *x = xcb_connect(NULL, NULL);
	xcb_screen_t *screen;

	if (xcb_connection_has_error(x))
		errx(1, "cannot reach the X server in DISPLAY");
	screen = xcb_setup_roots_iterator(xcb_get_setup(x)).data;
	window->size = window->size ?: 64;
	surface.connection = window->connection = x;
	surface.window = window->id = xcb_generate_id(x);
	xcb_create_window(x, XCB_COPY_FROM_PARENT, window->id, screen->root, 0, 0, window->size,
			  window->size, 0, XCB_WINDOW_CLASS_INPUT_OUTPUT, screen->root_visual, 0,
			  NULL);
	xcb_map_window(x, window->id);
	GFX_CHECK(vkCreateXcbSurfaceKHR(gfx->instance, &surface, NULL, &window->surface));
	create_swapchain(gfx, window);
	GFX_CHECK(vkCreateSemaphore(gfx->device, &semaphore, NULL, &window->acquired));
	for (int i = 0; i < GFX_MAX_IMAGES; i++)
		GFX_CHECK(vkCreateSemaphore(gfx->device, &semaphore, NULL, &window->drawn[i]));
}

void gfx_window_recreate(struct gfx *gfx, struct gfx_window *window)
{
	GFX_CHECK(vkQueueWaitIdle(gfx->queue));
	xcb_configure_window(window->connection, window->id,
			     XCB_CONFIG_WINDOW_WIDTH | XCB_CONFIG_WINDOW_HEIGHT,
			     (uint32_t[]){ window->size, window->size });
	create_swapchain(gfx, window);
}

void gfx_window_close(struct gfx *gfx, struct gfx_window *window)
{
	GFX_CHECK(vkQueueWaitIdle(gfx->queue));
	vkDestroySwapchainKHR(gfx->device, window->swapchain, NULL);
	vkDestroySemaphore(gfx->device, window->acquired, NULL);
	for (int i = 0; i < GFX_MAX_IMAGES; i++)
		vkDestroySemaphore(gfx->device, window->drawn[i], NULL);
	vkDestroySurfaceKHR(gfx->instance, window->surface, NULL);
	xcb_disconnect(window->connection);
}

void gfx_draw(struct gfx *gfx, struct gfx_window *window)
{
	VkImageSubresourceRange whole = { VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1 };
	VkClearColorValue colour = { { 0.1F, 0.4F, 0.7F, 1 } };
	VkCommandBuffer commands;
	VkImage image;

	GFX_CHECK(vkAcquireNextImageKHR(gfx->device, window->swapchain, UINT64_MAX,
					window->acquired, VK_NULL_HANDLE, &window->index));
	image = window->images[window->index];
	commands = gfx_begin(gfx);
	gfx_transition(commands, image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
	vkCmdClearColorImage(commands, image, VK_IMAGE_LAYOUT_GENERAL, &colour, 1, &whole);
	gfx_transition(commands, image, VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
	gfx_submit(gfx, window->acquired, window->drawn[window->index]);
	gfx_wait(gfx);
}

void gfx_present(struct gfx *gfx, struct gfx_window *windows, uint32_t count)
{
	VkSwapchainKHR swapchains[MAX_WINDOWS];
	VkSemaphore drawn[MAX_WINDOWS];
	uint32_t indices[MAX_WINDOWS];
	VkPresentInfoKHR info = {
		GFX_TYPE(PRESENT_INFO_KHR), .waitSemaphoreCount = count, .pWaitSemaphores = drawn,
		.swapchainCount = count,    .pSwapchains = swapchains,	 .pImageIndices = indices,
	};

	if (count > MAX_WINDOWS)
		errx(1, "too many windows for one present");
	for (uint32_t i = 0; i < count; i++) {
		swapchains[i] = windows[i].swapchain;
		indices[i] = windows[i].index;
		drawn[i] = windows[i].drawn[indices[i]];
	}
	GFX_CHECK(vkQueuePresentKHR(gfx->queue, &info));
}

void gfx_frame(struct gfx *gfx, struct gfx_window *window)
{
	gfx_draw(gfx, window);
	gfx_present(gfx, window, 1);
}
