// SPDX-License-Identifier: MIT
/* The loader's way in: negotiation, instances, and the choice of functions to intercept. */
#include "layer.h"

#include <stdlib.h>
#include <string.h>

#include <katra/shared.h>

static const struct hook *const hook_tables[] = {
	device_hooks,	submit_hooks, swapchain_hooks, sync_hooks,    shader_hooks,
	pipeline_hooks, memory_hooks, resource_hooks,  debug_hooks,   command_hooks,
	copy_hooks,	draw_hooks,   reflex_hooks,    surface_hooks,
};

static uint32_t group_named(const char *name, size_t length)
{
#define MATCH(index, id, text)                                     \
	if (length == strlen(text) && !memcmp(name, text, length)) \
		return KATRA_GROUP_##id;
	KATRA_GROUPS(MATCH)
#undef MATCH
	return 0;
}

static uint32_t wanted_groups(void)
{
	const char *list = getenv(KATRA_ENV_GROUPS);
	uint32_t groups = 0;

	if (!list)
		return KATRA_GROUP_VULKAN | KATRA_GROUP_GPU;
	while (*list) {
		size_t length = strcspn(list, ",");

		groups |= group_named(list, length);
		list += length + (list[length] == ',');
	}
	return groups;
}

static const struct hook *find_hook(const char *name)
{
	if (strncmp(name, "vk", 2) != 0)
		return NULL;
	name += 2;
	for (size_t i = 0; i < ARRAY_SIZE(hook_tables); i++) {
		for (const struct hook *hook = hook_tables[i]; hook->name; hook++) {
			size_t length = strlen(hook->name);

			if (!strncmp(name, hook->name, length) &&
			    (!name[length] || !strcmp(name + length, "KHR")))
				return hook;
		}
	}
	return NULL;
}

/* A function that the driver lacks stays missing: programs test for features that way. */
static PFN_vkVoidFunction intercept(const struct instance *instance, const char *name,
				    PFN_vkVoidFunction next)
{
	const struct hook *hook = next ? find_hook(name) : NULL;

	if (hook && (hook->groups == KATRA_GROUPS_ALL || hook->groups & instance->groups))
		return hook->function;
	return next;
}

static VkLayerInstanceCreateInfo *find_link(const VkInstanceCreateInfo *info)
{
	const VkLayerInstanceCreateInfo *link = (const void *)info;

	do
		link = CHAINED(link, LOADER_INSTANCE_CREATE_INFO);
	while (link && link->function != VK_LAYER_LINK_INFO);
	return (VkLayerInstanceCreateInfo *)link;
}

static void load_functions(struct instance *instance, PFN_vkGetInstanceProcAddr get)
{
#define LOAD(name) instance->next.name = (PFN_vk##name)get(instance->handle, "vk" #name);
	INSTANCE_FUNCTIONS(LOAD)
#undef LOAD
	instance->next.GetInstanceProcAddr = get;
	if (instance->api_version >= VK_API_VERSION_1_1)
		return;
#define LOAD(name) instance->next.name = (PFN_vk##name)get(instance->handle, "vk" #name "KHR");
	LOAD(GetPhysicalDeviceMemoryProperties2)
	LOAD(GetPhysicalDeviceFeatures2)
#undef LOAD
}

static VkResult create_next(struct instance *instance, const VkInstanceCreateInfo *info,
			    const VkAllocationCallbacks *allocator, VkInstance *out)
{
	VkLayerInstanceCreateInfo *link = find_link(info);
	VkInstanceCreateInfo extended = *info;
	PFN_vkGetInstanceProcAddr get;
	struct extensions list;
	VkResult result;

	if (!link)
		return VK_ERROR_INITIALIZATION_FAILED;
	if (!extensions_copy(&list, info->ppEnabledExtensionNames, info->enabledExtensionCount))
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	extensions_add_to_instance(&list, instance);
	extended.ppEnabledExtensionNames = list.names;
	extended.enabledExtensionCount = list.count;

	instance->below_gamescope = gamescope_is_above(link->u.pLayerInfo);
	get = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	result = ((PFN_vkCreateInstance)get(NULL, "vkCreateInstance"))(&extended, allocator, out);
	extensions_free(&list);
	if (result == VK_SUCCESS) {
		instance->handle = *out;
		load_functions(instance, get);
	}
	return result;
}

static bool is_opengl_driver(const char *engine)
{
	return engine && (!strcmp(engine, "mesa zink") || !strcmp(engine, "ANGLE"));
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
				const VkAllocationCallbacks *allocator, VkInstance *out)
{
	struct instance *instance = calloc(1, sizeof(*instance));
	VkResult result = VK_ERROR_OUT_OF_HOST_MEMORY;

	if (!instance)
		return result;
	instance->slot = registry_reserve(instance);
	if (!instance->slot)
		goto free_instance;
	instance->groups = wanted_groups();
	if (info->pApplicationInfo) {
		instance->api_version = info->pApplicationInfo->apiVersion;
		instance->serves_opengl = is_opengl_driver(info->pApplicationInfo->pEngineName);
	}
	result = create_next(instance, info, allocator, out);
	if (result != VK_SUCCESS)
		goto release_slot;
	table_init(&instance->wayland_surfaces);
	registry_publish(instance->slot, *out);
	return VK_SUCCESS;

release_slot:
	registry_release(instance->slot);
free_instance:
	free(instance);
	return result;
}

static void destroy_instance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
	struct instance *instance = handle ? registry_get(handle) : NULL;

	if (!instance)
		return;
	registry_release(instance->slot);
	instance->next.DestroyInstance(handle, allocator);
	table_destroy(&instance->wayland_surfaces, free);
	free(instance);
}

static PFN_vkVoidFunction get_device_proc_addr(VkDevice handle, const char *name)
{
	struct device *device = handle ? registry_get(handle) : NULL;

	if (!strcmp(name, "vkGetDeviceProcAddr"))
		return (PFN_vkVoidFunction)get_device_proc_addr;
	if (!device)
		return NULL;
	return intercept(device->instance, name, device->next.GetDeviceProcAddr(handle, name));
}

static PFN_vkVoidFunction get_instance_proc_addr(VkInstance handle, const char *name)
{
	static const struct hook own[] = {
		{ "vkGetInstanceProcAddr", (PFN_vkVoidFunction)get_instance_proc_addr },
		{ "vkGetDeviceProcAddr", (PFN_vkVoidFunction)get_device_proc_addr },
		{ "vkCreateInstance", (PFN_vkVoidFunction)create_instance },
		{ "vkDestroyInstance", (PFN_vkVoidFunction)destroy_instance },
		{ "vkCreateDevice", (PFN_vkVoidFunction)create_device },
	};
	struct instance *instance;

	for (size_t i = 0; i < ARRAY_SIZE(own); i++)
		if (!strcmp(name, own[i].name))
			return own[i].function;
	instance = handle ? registry_get(handle) : NULL;
	if (!instance)
		return NULL;
	return intercept(instance, name, instance->next.GetInstanceProcAddr(handle, name));
}

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface)
{
	if (interface->loaderLayerInterfaceVersion < 2)
		return VK_ERROR_INITIALIZATION_FAILED;
	interface->loaderLayerInterfaceVersion = 2;
	interface->pfnGetInstanceProcAddr = get_instance_proc_addr;
	interface->pfnGetDeviceProcAddr = get_device_proc_addr;
	interface->pfnGetPhysicalDeviceProcAddr = NULL;
	return VK_SUCCESS;
}
