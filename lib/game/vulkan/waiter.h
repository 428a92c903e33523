/* SPDX-License-Identifier: MIT */
/*
 * A thread that waits for one swapchain's presents, and writes when each was shown. The game's
 * threads only hand it ids. Vulkan allows such a wait beside any call but the swapchain's end.
 */
#ifndef KATRA_VULKAN_WAITER_H
#define KATRA_VULKAN_WAITER_H

#include "layer.h"

struct awaited {
	uint64_t present_id;
	uint64_t frame;
	uint64_t presented_ns;
	bool replaceable; /* in its present mode, a later frame can take its place */
};

struct waiter;

/* NULL if there is no thread to be had. */
struct waiter *waiter_new(struct device *device, VkSwapchainKHR swapchain, uint64_t id,
			  bool second_version);

/* Never waits. A present for which there is no room goes without an event. */
void waiter_add(struct waiter *waiter, struct awaited present);

/* Takes up to 3 ms, if the thread is in the driver. */
void waiter_free(struct waiter *waiter);

#endif
