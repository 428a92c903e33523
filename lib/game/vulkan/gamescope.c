// SPDX-License-Identifier: MIT
/*
 * gamescope's layer does vsync by itself, and tells the layers below it that every swapchain is a
 * mailbox. From there the program's own choice cannot be seen.
 */
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "layer.h"

static bool is_its_library(const char *path)
{
	return path && strstr(path, "libVkLayer_FROG_gamescope_wsi");
}

static int find_library(struct dl_phdr_info *object, size_t size, void *unused)
{
	return is_its_library(object->dlpi_name);
}

bool gamescope_is_above(const VkLayerInstanceLink *below)
{
	const char *display = getenv("GAMESCOPE_WAYLAND_DISPLAY");
	Dl_info place;

	if (!display || !*display)
		return false;
	for (; below; below = below->pNext)
		if (dladdr((void *)below->pfnNextGetInstanceProcAddr, &place) &&
		    is_its_library(place.dli_fname))
			return false;
	return dl_iterate_phdr(find_library, NULL);
}
