/* SPDX-License-Identifier: MIT */
/*
 * When each frame was shown. A Wayland compositor is asked directly. On any other surface a thread
 * waits for each present, by the game's ids if it may give any, and else by the layer's own.
 */
#ifndef KATRA_VULKAN_DISPLAY_H
#define KATRA_VULKAN_DISPLAY_H

#include "layer.h"

/* A present to more swapchains than this at once is not followed. */
#define PRESENTED_MAX 8

/* The features that the layer adds to a device. They must last until it is created. */
struct display_features {
	VkPhysicalDevicePresentIdFeaturesKHR id;
	VkPhysicalDevicePresentWaitFeaturesKHR wait;
};

/* present_wait.c: turns on what is missing and can be had, and sets device->present_waits. */
void present_wait_enable(struct device *device, VkDeviceCreateInfo *info, struct extensions *list,
			 struct display_features *features);

/* surfaces.c */
struct wayland_surface {
	struct entry entry;
	void *display, *surface;
};

void display_add(struct device *device, const VkSwapchainCreateInfoKHR *info,
		 VkSwapchainKHR swapchain, uint64_t id);

/* Before the swapchain is retired or destroyed. */
void display_remove(struct device *device, VkSwapchainKHR swapchain);
void display_destroy(struct device *device);

/* A present in progress. */
struct presenting {
	VkPresentInfoKHR info;
	VkPresentIdKHR own_ids;
	uint64_t ids[PRESENTED_MAX];
	struct display *displays[PRESENTED_MAX];
	uint64_t start_ns;
};

/* After the frames were counted. Returns what to give to the driver. */
const VkPresentInfoKHR *display_begin(struct presenting *presenting, struct device *device,
				      const VkPresentInfoKHR *info);
void display_end(struct presenting *presenting, struct device *device, VkResult result);

#endif
