// SPDX-License-Identifier: MIT
/* Remembers which of an instance's surfaces are Wayland's. */
#include <stdlib.h>

#include "display.h"

static VkResult create_wayland_surface(VkInstance handle, const VkWaylandSurfaceCreateInfoKHR *info,
				       const VkAllocationCallbacks *allocator, VkSurfaceKHR *out)
{
	struct instance *instance = registry_get(handle);
	VkResult result = instance->next.CreateWaylandSurfaceKHR(handle, info, allocator, out);
	struct wayland_surface *surface = result == VK_SUCCESS ? malloc(sizeof(*surface)) : NULL;

	if (surface) {
		*surface = (struct wayland_surface){ { .handle = HANDLE(*out) },
						     info->display,
						     info->surface };
		table_add(&instance->wayland_surfaces, &surface->entry);
	}
	return result;
}

static void destroy_surface(VkInstance handle, VkSurfaceKHR surface,
			    const VkAllocationCallbacks *allocator)
{
	struct instance *instance = registry_get(handle);

	free(table_remove(&instance->wayland_surfaces, HANDLE(surface)));
	instance->next.DestroySurfaceKHR(handle, surface, allocator);
}

const struct hook surface_hooks[] = {
	{ "CreateWaylandSurfaceKHR", (PFN_vkVoidFunction)create_wayland_surface, KATRA_GROUP_GPU },
	{ "DestroySurfaceKHR", (PFN_vkVoidFunction)destroy_surface, KATRA_GROUP_GPU },
	{},
};
