// SPDX-License-Identifier: MIT
#include "display.h"

#include <stdlib.h>

#include "game/display/shown.h"
#include "game/display/wayland.h"
#include "waiter.h"

/* One swapchain's. The game synchronises its presents and its end. */
struct display {
	struct entry entry;
	VkSwapchainKHR swapchain;
	uint64_t id;
	struct wayland_surface wayland; /* zero for another kind of surface */
	bool second_version; /* it was made for vkWaitForPresent2KHR() */

	/* One of these is made at the first present that is recorded. */
	bool started;
	struct wayland_watch *watch;
	struct waiter *waiter;

	struct katra_present_payload present; /* the latest */
};

static bool is_shared(VkPresentModeKHR mode)
{
	return mode == VK_PRESENT_MODE_SHARED_DEMAND_REFRESH_KHR ||
	       mode == VK_PRESENT_MODE_SHARED_CONTINUOUS_REFRESH_KHR;
}

void display_add(struct device *device, const VkSwapchainCreateInfoKHR *info,
		 VkSwapchainKHR swapchain, uint64_t id)
{
	const struct wayland_surface *wayland =
		table_get(&device->instance->wayland_surfaces, HANDLE(info->surface));
	bool second_version = info->flags & VK_SWAPCHAIN_CREATE_PRESENT_WAIT_2_BIT_KHR &&
			      device->next.WaitForPresent2KHR;
	struct display *display;

	if (!may_time_display(device->instance) || is_shared(info->presentMode) ||
	    !(wayland || second_version || device->present_waits))
		return;
	display = calloc(1, sizeof(*display));
	if (!display)
		return;
	*display = (struct display){
		{ .handle = HANDLE(swapchain) }, swapchain, id, .second_version = second_version
	};
	if (wayland)
		display->wayland = *wayland;
	table_add(&device->displays, &display->entry);
}

static void free_display(void *entry)
{
	struct display *display = entry;

	if (!display)
		return;
	waiter_free(display->waiter);
	wayland_watch_free(display->watch);
	free(display);
}

void display_remove(struct device *device, VkSwapchainKHR swapchain)
{
	free_display(table_remove(&device->displays, HANDLE(swapchain)));
}

/* The game has left this swapchain behind, and may have closed its connection. */
static void abandon_display(void *entry)
{
	struct display *display = entry;

	free(display->watch);
	display->watch = NULL;
	free_display(display);
}

void display_destroy(struct device *device)
{
	table_destroy(&device->displays, abandon_display);
}

static struct display *prepare(struct device *device, VkSwapchainKHR handle)
{
	struct display *display = table_get(&device->displays, HANDLE(handle));
	const struct object *swapchain = object_get(device, OBJECT_SWAPCHAIN, HANDLE(handle));

	if (!display || !swapchain)
		return NULL;
	display->present = swapchain->next_present;
	display->present.frame--;
	if (display->wayland.display && !display->started) {
		display->started = true;
		display->watch = wayland_watch_new(display->wayland.display,
						   display->wayland.surface, display->id);
	}
	if (display->watch)
		wayland_watch_ask(display->watch, display->present.frame);
	return display;
}

/* The ids that the game gave for this swapchain's kind of wait, or NULL. */
static const uint64_t *ids_of_game(const VkPresentInfoKHR *info, const struct display *display)
{
	const VkPresentId2KHR *second = CHAINED(info, PRESENT_ID_2_KHR);
	const VkPresentIdKHR *first = CHAINED(info, PRESENT_ID_KHR);

	if (display->second_version)
		return second ? second->pPresentIds : NULL;
	return first ? first->pPresentIds : NULL;
}

const VkPresentInfoKHR *display_begin(struct presenting *presenting, struct device *device,
				      const VkPresentInfoKHR *info)
{
	bool own_ids = false;

	presenting->info.swapchainCount = 0;
	if (!timing_display() || info->swapchainCount > PRESENTED_MAX)
		return info;
	*presenting = (struct presenting){ *info, .start_ns = monotonic_ns() };
	for (uint32_t i = 0; i < info->swapchainCount; i++) {
		struct display *display = prepare(device, info->pSwapchains[i]);
		const uint64_t *ids;

		presenting->displays[i] = display;
		if (!display || display->wayland.display)
			continue;
		ids = ids_of_game(info, display);
		if (ids) {
			presenting->ids[i] = ids[i];
		} else if (device->own_present_ids && !CHAINED(info, PRESENT_ID_KHR)) {
			presenting->ids[i] = display->present.frame + 1;
			own_ids = true;
		}
	}
	if (!own_ids)
		return info;
	presenting->own_ids = (VkPresentIdKHR){ VK_STRUCTURE_TYPE_PRESENT_ID_KHR, info->pNext,
						info->swapchainCount, presenting->ids };
	presenting->info.pNext = &presenting->own_ids;
	return &presenting->info;
}

static void await_present(struct device *device, struct display *display, uint64_t present_id,
			  uint64_t presented_ns)
{
	if (!display->started)
		display->waiter = waiter_new(device, display->swapchain, display->id,
					     display->second_version);
	display->started = true;
	if (display->waiter)
		waiter_add(
			display->waiter,
			(struct awaited){ present_id, display->present.frame, presented_ns,
					  display->present.present_mode != KATRA_PRESENT_VSYNC });
}

void display_end(struct presenting *presenting, struct device *device, VkResult result)
{
	for (uint32_t i = 0; i < presenting->info.swapchainCount; i++) {
		const VkResult *results = presenting->info.pResults;
		struct display *display = presenting->displays[i];
		bool failed = result < 0 &&
			      (!results || results[i] < 0 || presenting->info.swapchainCount == 1);

		if (display && display->watch && failed)
			wayland_watch_cancel(display->watch, display->present.frame);
		else if (display && presenting->ids[i] && !failed)
			await_present(device, display, presenting->ids[i], presenting->start_ns);
	}
}
