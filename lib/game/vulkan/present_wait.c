// SPDX-License-Identifier: MIT
/* Turns on VK_KHR_present_id and VK_KHR_present_wait, without taking either from the game. */
#include <string.h>

#include "display.h"

#define NVIDIA 0x10de

static bool driver_has_both(const struct device *device, const struct extensions *list)
{
	const struct instance_functions *next = &device->instance->next;
	struct display_features has = {
		{ VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR, &has.wait },
		{ VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR },
	};
	VkPhysicalDeviceFeatures2 features = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
					       &has.id };

	if (!next->GetPhysicalDeviceFeatures2 ||
	    !extensions_offer(list, VK_KHR_PRESENT_ID_EXTENSION_NAME) ||
	    !extensions_offer(list, VK_KHR_PRESENT_WAIT_EXTENSION_NAME))
		return false;
	next->GetPhysicalDeviceFeatures2(device->physical, &features);
	return has.id.presentId && has.wait.presentWait;
}

/*
 * Merely turning the feature on has made several releases of NVIDIA's own driver lose the device,
 * refuse swapchains or freeze. There it is used only if the game has taken that risk itself.
 */
static bool driver_is_sound(const struct device *device)
{
	return device->properties.vendorID != NVIDIA ||
	       strstr(device->properties.deviceName, "NVK");
}

void present_wait_enable(struct device *device, VkDeviceCreateInfo *info, struct extensions *list,
			 struct display_features *features)
{
	const VkPhysicalDevicePresentIdFeaturesKHR *id =
		CHAINED(info, PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR);
	const VkPhysicalDevicePresentWaitFeaturesKHR *wait =
		CHAINED(info, PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR);
	bool game_has_ids = extensions_have(list, VK_KHR_PRESENT_ID_EXTENSION_NAME);

	/* A feature that the game has turned off stays off: its chain is not ours to write to. */
	if (!may_time_display(device->instance) ||
	    !extensions_have(list, VK_KHR_SWAPCHAIN_EXTENSION_NAME) || (id && !id->presentId) ||
	    (wait && !wait->presentWait) || (game_has_ids && !id) ||
	    (!game_has_ids && extensions_have(list, "VK_KHR_present_id2")) ||
	    (!wait && !driver_is_sound(device)) || !driver_has_both(device, list))
		return;

	*features = (struct display_features){
		{ VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR, NULL, VK_TRUE },
		{ VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR, NULL, VK_TRUE },
	};
	if (!id) {
		features->id.pNext = (void *)info->pNext;
		info->pNext = &features->id;
	}
	if (!wait) {
		features->wait.pNext = (void *)info->pNext;
		info->pNext = &features->wait;
	}
	extensions_add(list, VK_KHR_PRESENT_ID_EXTENSION_NAME);
	extensions_add(list, VK_KHR_PRESENT_WAIT_EXTENSION_NAME);
	device->present_waits = true;
	/* Ids must rise, so there can be only one giver. */
	device->own_present_ids = !game_has_ids;
}
