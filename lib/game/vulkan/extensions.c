// SPDX-License-Identifier: MIT
/* The extensions that the layer turns on for itself. None of them changes what a program draws. */
#include <stdlib.h>
#include <string.h>

#include "layer.h"

#define MAX_ADDED 5

bool extensions_copy(struct extensions *list, const char *const *names, uint32_t count)
{
	*list = (struct extensions){ calloc(count + MAX_ADDED, sizeof(*names)), count };
	if (list->names && count)
		memcpy(list->names, names, count * sizeof(*names));
	return list->names;
}

bool extensions_have(const struct extensions *list, const char *name)
{
	for (uint32_t i = 0; i < list->count; i++)
		if (!strcmp(list->names[i], name))
			return true;
	return false;
}

void extensions_add(struct extensions *list, const char *name)
{
	if (!extensions_have(list, name))
		list->names[list->count++] = name;
}

/* Budgets and calibration depend on this one. The loader hides it from a driver that lacks it. */
void extensions_add_to_instance(struct extensions *list, const struct instance *instance)
{
	if (instance->api_version < VK_API_VERSION_1_1 && instance->groups & FRAME_GROUPS)
		extensions_add(list, VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME);
}

void extensions_free(struct extensions *list)
{
	free(list->names);
	free(list->offered);
}

bool extensions_offer(const struct extensions *list, const char *name)
{
	for (uint32_t i = 0; i < list->offered_count; i++)
		if (!strcmp(list->offered[i].extensionName, name))
			return true;
	return false;
}

static bool add_if_offered(struct extensions *list, const char *name)
{
	if (!extensions_offer(list, name))
		return false;
	extensions_add(list, name);
	return true;
}

static bool calibrates_to_monotonic(const struct device *device)
{
	const struct instance_functions *next = &device->instance->next;
	VkTimeDomainEXT domains[16];
	uint32_t count = ARRAY_SIZE(domains), found = 0;

	if (!next->GetPhysicalDeviceCalibrateableTimeDomainsEXT ||
	    next->GetPhysicalDeviceCalibrateableTimeDomainsEXT(device->physical, &count, domains) <
		    0)
		return false;
	for (uint32_t i = 0; i < count; i++)
		found += domains[i] == VK_TIME_DOMAIN_DEVICE_EXT ||
			 domains[i] == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT;
	return found == 2;
}

void extensions_add_to_device(struct extensions *list, struct device *device)
{
	const struct instance *instance = device->instance;
	PFN_vkEnumerateDeviceExtensionProperties enumerate =
		instance->next.EnumerateDeviceExtensionProperties;
	uint32_t version = MIN(instance->api_version, device->properties.apiVersion);
	uint32_t count = 0;

	if (enumerate(device->physical, NULL, &count, NULL) < 0)
		return;
	list->offered = calloc(count + 1, sizeof(*list->offered));
	if (!list->offered || enumerate(device->physical, NULL, &count, list->offered) < 0)
		count = 0;
	list->offered_count = count;

	if (instance->groups & KATRA_GROUP_VULKAN) {
		device->has_feedback = version >= VK_API_VERSION_1_3 ||
				       add_if_offered(list, "VK_EXT_pipeline_creation_feedback");
		device->has_budget = instance->next.GetPhysicalDeviceMemoryProperties2 &&
				     add_if_offered(list, "VK_EXT_memory_budget");
	}
	if (instance->groups & KATRA_GROUP_GPU)
		device->has_calibration = add_if_offered(list, "VK_EXT_calibrated_timestamps") &&
					  calibrates_to_monotonic(device);
}
