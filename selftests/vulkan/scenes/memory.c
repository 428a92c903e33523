// SPDX-License-Identifier: MIT
#include <katra.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "scene.h"

#define CROWD 3000
#define CHURN_THREADS 4
#define CHURN_SLOTS 50

static void name_buffer(struct gfx *gfx, VkBuffer buffer, const char *name)
{
	gfx_name(gfx, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer, name);
}

static void state_device(struct gfx *gfx)
{
	VkPhysicalDeviceMemoryProperties memory;
	VkPhysicalDeviceProperties gpu;

	vkGetPhysicalDeviceMemoryProperties(gfx->physical, &memory);
	vkGetPhysicalDeviceProperties(gfx->physical, &gpu);
	fact("gpu", (uint64_t)gpu.vendorID << 32 | gpu.deviceID);
	fact("heap", memory.memoryHeaps[0].size);
	fact("heap", memory.memoryHeaps[0].flags);
	fact("type", memory.memoryTypes[0].propertyFlags);
}

static VkDeviceSize image_size(struct gfx *gfx, VkImage image)
{
	VkMemoryRequirements needs;

	vkGetImageMemoryRequirements(gfx->device, image, &needs);
	fact("image_size", needs.size);
	return needs.size;
}

static void import_and_free(struct gfx *gfx)
{
	VkImportMemoryHostPointerInfoEXT host = {
		GFX_TYPE(IMPORT_MEMORY_HOST_POINTER_INFO_EXT),
		.handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT,
		.pHostPointer = aligned_alloc(65536, 65536)
	};

	vkFreeMemory(gfx->device, gfx_allocate(gfx, 65536, &host), NULL);
	free(host.pHostPointer);
}

void scene_memory(struct gfx *gfx)
{
	VkDeviceMemory block = gfx_allocate(gfx, 1 << 20, NULL), own;
	VkBuffer vertices = gfx_buffer(gfx, 4096, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT);
	VkBuffer alias = gfx_buffer(gfx, 1024, VK_BUFFER_USAGE_INDEX_BUFFER_BIT);
	VkImage linear = gfx_image(gfx, 32, VK_IMAGE_TILING_LINEAR, VK_IMAGE_USAGE_SAMPLED_BIT);
	VkImage target = gfx_image(gfx, 64, VK_IMAGE_TILING_OPTIMAL, IMAGE_TRANSFERS);
	VkMemoryDedicatedAllocateInfo dedicated = { GFX_TYPE(MEMORY_DEDICATED_ALLOCATE_INFO),
						    .image = target };
	VkBindBufferMemoryInfo bind_alias = { GFX_TYPE(BIND_BUFFER_MEMORY_INFO), NULL, alias, block,
					      2048 };
	VkBindImageMemoryInfo bind_target = { GFX_TYPE(BIND_IMAGE_MEMORY_INFO), .image = target };
	void *mapped;

	state_device(gfx);
	image_size(gfx, linear);
	bind_target.memory = own = gfx_allocate(gfx, image_size(gfx, target), &dedicated);
	name_buffer(gfx, vertices, "first name");
	GFX_CHECK(vkBindBufferMemory(gfx->device, vertices, block, 256));
	GFX_CHECK(vkBindBufferMemory2(gfx->device, 1, &bind_alias));
	GFX_CHECK(vkBindImageMemory(gfx->device, linear, block, 65536));
	GFX_CHECK(vkBindImageMemory2(gfx->device, 1, &bind_target));
	name_buffer(gfx, vertices, "vertices");
	name_buffer(gfx, alias, "soon gone");
	name_buffer(gfx, alias, "");
	gfx_name(gfx, VK_OBJECT_TYPE_IMAGE, (uint64_t)target, "<b>\"target\"\033[1m");
	gfx_name(gfx, VK_OBJECT_TYPE_DEVICE_MEMORY, (uint64_t)block, "block");
	gfx_name(gfx, VK_OBJECT_TYPE_QUEUE, (uintptr_t)gfx->queue, "queue");
	GFX_CHECK(vkMapMemory(gfx->device, block, 4096, VK_WHOLE_SIZE, 0, &mapped));
	vkUnmapMemory(gfx->device, block);
	import_and_free(gfx);
	katra_mark("full");

	vkFreeMemory(gfx->device, VK_NULL_HANDLE, NULL);
	vkDestroyBuffer(gfx->device, VK_NULL_HANDLE, NULL);
	vkDestroyBuffer(gfx->device, vertices, NULL);
	vkDestroyBuffer(gfx->device, alias, NULL);
	vkDestroyImage(gfx->device, linear, NULL);
	vkDestroyImage(gfx->device, target, NULL);
	vkFreeMemory(gfx->device, block, NULL);
	vkFreeMemory(gfx->device, own, NULL);
	katra_mark("empty");
}

/* The layer catches up a little at each submit. The sleep lets the recorder drain. */
static void let_catch_up(struct gfx *gfx, const char *mark)
{
	for (int i = 0; i < 8; i++) {
		GFX_CHECK(vkQueueSubmit(gfx->queue, 0, NULL, VK_NULL_HANDLE));
		usleep(5000);
	}
	katra_mark(mark);
}

static VkBuffer place_buffer(struct gfx *gfx, VkDeviceMemory memory, uint32_t place)
{
	VkBuffer buffer = gfx_buffer(gfx, 256, TRANSFERS);
	char name[16];

	snprintf(name, sizeof(name), "%u", place);
	GFX_CHECK(vkBindBufferMemory(gfx->device, buffer, memory, place * 256ULL));
	name_buffer(gfx, buffer, name);
	return buffer;
}

void scene_late(struct gfx *gfx)
{
	VkDeviceMemory block = gfx_allocate(gfx, 1 << 20, NULL),
		       brief = gfx_allocate(gfx, 4096, NULL);
	VkBuffer orphan = place_buffer(gfx, brief, 0), gone = place_buffer(gfx, block, CROWD);
	VkBuffer renamed = place_buffer(gfx, block, CROWD + 1);
	static VkBuffer crowd[CROWD];
	struct gfx_window window = { 0 };

	katra_pause();
	gfx_window_open(gfx, &window);
	vkDestroyBuffer(gfx->device, gone, NULL);
	vkFreeMemory(gfx->device, brief, NULL);
	brief = gfx_allocate(gfx, 8192, NULL);
	name_buffer(gfx, renamed, "renamed");
	for (int i = 0; i < CROWD; i++)
		crowd[i] = place_buffer(gfx, block, i);
	katra_resume();
	let_catch_up(gfx, "resumed");
	change_session();
	let_catch_up(gfx, "new session");

	katra_pause();
	for (int i = 0; i < CROWD; i++)
		vkDestroyBuffer(gfx->device, crowd[i], NULL);
	vkDestroyBuffer(gfx->device, orphan, NULL);
	vkDestroyBuffer(gfx->device, renamed, NULL);
	vkFreeMemory(gfx->device, brief, NULL);
	vkFreeMemory(gfx->device, block, NULL);
	gfx_window_close(gfx, &window);
}

struct churner {
	pthread_t thread;
	struct gfx *gfx;
	VkDeviceMemory block;
	uint32_t first;
	VkBuffer buffers[CHURN_SLOTS];
};

static void *churn(void *argument)
{
	struct churner *churner = argument;

	for (uint32_t i = 0; i < 20 * CHURN_SLOTS; i++) {
		uint32_t slot = i % CHURN_SLOTS;

		vkDestroyBuffer(churner->gfx->device, churner->buffers[slot], NULL);
		churner->buffers[slot] =
			place_buffer(churner->gfx, churner->block, churner->first + slot);
		if (!slot)
			usleep(1000);
	}
	return NULL;
}

/* Threads replace their buffers while the recording pauses and resumes. */
void scene_churn(struct gfx *gfx)
{
	VkDeviceMemory block = gfx_allocate(gfx, 1 << 20, NULL);
	struct churner churners[CHURN_THREADS];

	for (int i = 0; i < CHURN_THREADS; i++) {
		churners[i] =
			(struct churner){ .gfx = gfx, .block = block, .first = i * CHURN_SLOTS };
		pthread_create(&churners[i].thread, NULL, churn, &churners[i]);
	}
	for (int i = 0; i < 10; i++) {
		katra_pause();
		usleep(500);
		katra_resume();
		usleep(1500);
	}
	for (int i = 0; i < CHURN_THREADS; i++)
		pthread_join(churners[i].thread, NULL);
	let_catch_up(gfx, "settled");
	for (int i = 0; i < CHURN_THREADS * CHURN_SLOTS; i++)
		vkDestroyBuffer(gfx->device, churners[i / CHURN_SLOTS].buffers[i % CHURN_SLOTS],
				NULL);
	vkFreeMemory(gfx->device, block, NULL);
}
