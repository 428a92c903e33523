// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <err.h>
#include <inttypes.h>
#include <katra.h>
#include <stdio.h>
#include <string.h>

#include "scene.h"

static uint32_t (*real_session)(void);
static uint32_t sessions_passed;

/* The layer finds this before libkatra's. */
uint32_t katra_session(void)
{
	uint32_t session = real_session ? real_session() : 0;

	return session ? session + sessions_passed : 0;
}

void change_session(void)
{
	sessions_passed++;
}

void fact(const char *name, uint64_t value)
{
	printf("fact %s %" PRIu64 "\n", name, value);
}

static void run(const char *name, void (*scene)(struct gfx *gfx))
{
	static const char *const real[] = { "VK_KHR_pipeline_library",
					    "VK_EXT_graphics_pipeline_library",
					    "VK_EXT_multi_draw",
					    "VK_KHR_push_descriptor",
					    "VK_KHR_synchronization2",
					    "VK_EXT_external_memory_host",
					    NULL };
	static const char *const mocked[] = { "VK_EXT_debug_marker", "VK_KHR_push_descriptor",
					      NULL };
	VkPhysicalDeviceMultiDrawFeaturesEXT multi_draw = {
		GFX_TYPE(PHYSICAL_DEVICE_MULTI_DRAW_FEATURES_EXT), .multiDraw = VK_TRUE
	};
	VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries = {
		GFX_TYPE(PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT),
		.pNext = &multi_draw, .graphicsPipelineLibrary = VK_TRUE
	};
	struct gfx gfx = { .extensions = strstr(name, "mock_") ? mocked : real,
			   .features = &libraries };

	gfx_open(&gfx);
	scene(&gfx);
	gfx_close(&gfx);
}

int main(int argc, char **argv)
{
#define ENTRY(name) { #name, scene_##name },
	static const struct {
		const char *name;
		void (*scene)(struct gfx *gfx);
	} scenes[] = { SCENES(ENTRY) };

	real_session = (uint32_t(*)(void))dlsym(RTLD_NEXT, "katra_session");
	for (int i = 1; i < argc; i++) {
		size_t at = 0;

		while (strcmp(scenes[at].name, argv[i]) != 0)
			if (++at == ARRAY_SIZE(scenes))
				errx(2, "no scene is called %s", argv[i]);
		run(argv[i], scenes[at].scene);
	}
	return 0;
}
