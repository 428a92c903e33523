// SPDX-License-Identifier: MIT
/* Whether what goes into a game is in place, beside this program. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

#include <vulkan/vulkan_core.h>

#include "doctor.h"
#include "record/launch/environment.h"
#include "remedies.h"
#include "system.h"
#include "util/files.h"

static bool is_there(struct finding *finding, const char *prefix, const char *file)
{
	if (path_exists("%s/%s", prefix, file))
		return true;
	found(finding, VERDICT_PROBLEM, "%s/%s is missing", prefix, file);
	mend_by_reinstalling(finding, NULL);
	return false;
}

/* The library stays loaded, idle. */
static bool can_load(struct finding *finding, const char *prefix, const char *file)
{
	char *path = xasprintf("%s/%s", prefix, file);
	bool loaded = dlopen(path, RTLD_NOW | RTLD_LOCAL);

	free(path);
	if (!loaded) {
		found(finding, VERDICT_PROBLEM, "%s", dlerror());
		mend_by_reinstalling(finding, NULL);
	}
	return loaded;
}

static bool loader_lists_layer(void *loader)
{
	PFN_vkEnumerateInstanceLayerProperties enumerate =
		dlsym(loader, "vkEnumerateInstanceLayerProperties");
	VkLayerProperties *layers;
	bool listed = false;
	uint32_t count = 0;

	if (!enumerate || enumerate(&count, NULL) || !count)
		return false;
	layers = xcalloc(count, sizeof(*layers));
	if (enumerate(&count, layers) >= 0)
		for (uint32_t i = 0; i < count; i++)
			listed |= strstr(layers[i].layerName, "VK_LAYER_KATRA_") &&
				  !strstr(layers[i].layerName, "i386");
	free(layers);
	return listed;
}

static void ask_the_loader(struct finding *finding, const char *prefix)
{
	void *loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
	char *data = xasprintf("%s/share/katra", prefix);

	setenv("XDG_DATA_DIRS", data, 1);
	if (!loader) {
		found(finding, VERDICT_NOTE, "in place, but this machine has no Vulkan loader");
		mend_with_package(finding, PACKAGE_VULKAN_LOADER);
	} else if (getenv("KATRA_VULKAN_DISABLE")) {
		found(finding, VERDICT_PROBLEM, "turned off by KATRA_VULKAN_DISABLE");
		mend_with(finding, "unset KATRA_VULKAN_DISABLE");
	} else if (loader_lists_layer(loader)) {
		found(finding, VERDICT_OK, "the Vulkan loader finds it in %s", data);
	} else if (getenv("VK_IMPLICIT_LAYER_PATH") || getenv("VK_LOADER_LAYERS_DISABLE")) {
		found(finding, VERDICT_PROBLEM, "a variable hides it from the Vulkan loader");
		mend_with(finding, "unset VK_IMPLICIT_LAYER_PATH VK_LOADER_LAYERS_DISABLE");
	} else {
		found(finding, VERDICT_PROBLEM, "the Vulkan loader finds no manifest in %s", data);
		mend_by_reinstalling(finding, NULL);
	}
	free(data);
}

void check_layer(struct finding *finding)
{
	char *prefix = install_prefix();

	if (can_load(finding, prefix, "lib/katra/libkatra-vulkan.so"))
		ask_the_loader(finding, prefix);
	free(prefix);
}

void check_preload(struct finding *finding)
{
	char *prefix = install_prefix();
	char *file = xasprintf("lib/katra/%s/libkatra-preload.so", (char *)getauxval(AT_PLATFORM));

	if (strpbrk(prefix, ":;"))
		found(finding, VERDICT_PROBLEM, "ld.so takes no path with ':' or ';'; move %s",
		      prefix);
	else if (is_there(finding, prefix, file))
		found(finding, VERDICT_OK, "in place");
	free(file);
	free(prefix);
}

#ifdef __x86_64__
/* Without a 32-bit compiler, the build leaves a library that has no symbols at all. */
static bool is_a_shim(struct finding *finding, const char *prefix, const char *file)
{
	char *path = xasprintf("%s/%s", prefix, file), *text = NULL;
	FILE *library = fopen(path, "re");
	bool real = false;
	size_t room = 0;

	while (library && !real && getdelim(&text, &room, '\0', library) > 0)
		real = !strcmp(text, "katra_control");
	if (!real) {
		found(finding, VERDICT_PROBLEM, "%s is %s", path,
		      library ? "an empty library" : "missing");
		mend_by_reinstalling(finding, "make clean");
	}
	if (library)
		fclose(library);
	free(text);
	free(path);
	return real;
}
#endif

void check_32_bit(struct finding *finding)
{
#ifdef __x86_64__
	char *prefix = install_prefix();

	if (!environment_has_32_bit_shims()) {
		found(finding, VERDICT_NOTE, "not built, so a 32-bit game gives no frames");
		mend_by_reinstalling(finding, "make build-deps");
	} else if (is_a_shim(finding, prefix, "lib32/katra/libkatra-vulkan.so") &&
		   is_a_shim(finding, prefix, "lib/katra/i686/libkatra-preload.so") &&
		   is_there(finding, prefix,
			    "share/katra/vulkan/implicit_layer.d/katra.i386.json")) {
		found(finding, VERDICT_OK, "in place");
	}
	free(prefix);
#endif
}
