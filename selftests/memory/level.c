// SPDX-License-Identifier: MIT
/* Allocates, aliases and frees over four frames. Prints the size that its image needs. */
#include <inttypes.h>
#include <stdio.h>

#include "gfx.h"

#define KIB 1024

static VkBuffer place(struct gfx *gfx, VkDeviceMemory memory, VkDeviceSize offset,
		      VkDeviceSize size, const char *name)
{
	VkBuffer buffer = gfx_buffer(gfx, size, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT);

	GFX_CHECK(vkBindBufferMemory(gfx->device, buffer, memory, offset));
	if (name)
		gfx_name(gfx, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer, name);
	return buffer;
}

static VkDeviceMemory dedicate(struct gfx *gfx, VkImage image)
{
	VkMemoryDedicatedAllocateInfo dedicated = { GFX_TYPE(MEMORY_DEDICATED_ALLOCATE_INFO),
						    .image = image };
	VkMemoryRequirements needs;
	VkDeviceMemory memory;

	vkGetImageMemoryRequirements(gfx->device, image, &needs);
	printf("%" PRIu64 "\n", needs.size);
	memory = gfx_allocate(gfx, needs.size, &dedicated);
	GFX_CHECK(vkBindImageMemory(gfx->device, image, memory, 0));
	gfx_name(gfx, VK_OBJECT_TYPE_IMAGE, (uint64_t)image, "shadow map");
	return memory;
}

int main(void)
{
	struct gfx_window window = { 0 };
	VkDeviceMemory block, own;
	struct gfx gfx = { 0 };
	VkBuffer buffers[4];
	VkImage image;

	gfx_open(&gfx);
	gfx_window_open(&gfx, &window);
	block = gfx_allocate(&gfx, 1024 * KIB, NULL);
	buffers[0] = place(&gfx, block, 0, 64 * KIB, "terrain");
	gfx_frame(&gfx, &window);

	buffers[1] = place(&gfx, block, 64 * KIB, 4 * KIB, NULL);
	buffers[2] = place(&gfx, block, 256 * KIB, 128 * KIB, "bloom");
	gfx_frame(&gfx, &window);

	image = gfx_image(&gfx, 128, VK_IMAGE_TILING_OPTIMAL, VK_IMAGE_USAGE_SAMPLED_BIT);
	own = dedicate(&gfx, image);
	buffers[3] = place(&gfx, block, 320 * KIB, 128 * KIB, "<b>blur</b>\033[1m");
	gfx_frame(&gfx, &window);

	vkDestroyBuffer(gfx.device, buffers[3], NULL);
	vkDestroyImage(gfx.device, image, NULL);
	vkFreeMemory(gfx.device, own, NULL);
	gfx_frame(&gfx, &window);

	for (int i = 0; i < 3; i++)
		vkDestroyBuffer(gfx.device, buffers[i], NULL);
	vkFreeMemory(gfx.device, block, NULL);
	gfx_window_close(&gfx, &window);
	gfx_close(&gfx);
	return 0;
}
