// SPDX-License-Identifier: MIT
/*
 * usage: game FRAMES [FRAME:EVENT]...
 *
 * A Vulkan game that draws every 20 ms, in mailbox mode. With GAME_IDS it gives its presents ids
 * and waits for some, as DXVK does. The events:
 *	heavy		it submits long work with labels, and waits for it
 *	load		it takes 64 MiB for a buffer named "terrain": video memory, or else the
 *system's recreate	it replaces its swapchain snapshot	it asks a flight recorder for one
 *	exit		it leaves at once, with its swapchain alive
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include <katra.h>

#include "gfx.h"
#include "util/clock.h"

#define FRAME_NS (20 * NS_PER_MS)
#define BLOCK_BYTES (64 << 20)
#define HEAVY_NS (200 * NS_PER_MS)

static struct gfx gfx;
static struct gfx_window window = { .mode = VK_PRESENT_MODE_MAILBOX_KHR };
static struct gfx_job job;
static uint32_t heavy_rounds;

static void begin_label(const char *name)
{
	VkDebugUtilsLabelEXT label = { GFX_TYPE(DEBUG_UTILS_LABEL_EXT), .pLabelName = name };

	GFX_CALL(&gfx, vkCmdBeginDebugUtilsLabelEXT)(gfx.commands, &label);
}

static void run_job(uint32_t rounds, const char *pass)
{
	gfx_begin(&gfx);
	begin_label("world");
	begin_label(pass);
	begin_label("one tree");
	gfx_job_record(&gfx, &job, rounds);
	for (int i = 0; i < 3; i++)
		GFX_CALL(&gfx, vkCmdEndDebugUtilsLabelEXT)(gfx.commands);
	gfx_submit(&gfx, VK_NULL_HANDLE, VK_NULL_HANDLE);
	gfx_wait(&gfx);
}

/* By CPU time, since the work must be long on a machine that is busy only now. */
static void prepare_heavy_work(void)
{
	uint64_t cpu_ns = 0;

	gfx_job_open(&gfx, &job);
	run_job(1, "warm-up");
	for (heavy_rounds = 8; cpu_ns < HEAVY_NS && heavy_rounds < 1U << 15;) {
		cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
		run_job(heavy_rounds *= 2, "warm-up");
		cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns;
	}
}

static void load(void)
{
	VkMemoryAllocateInfo info = { GFX_TYPE(MEMORY_ALLOCATE_INFO), NULL, BLOCK_BYTES };
	VkBuffer buffer = gfx_buffer(&gfx, BLOCK_BYTES, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
	VkDeviceMemory memory;

	if (vkAllocateMemory(gfx.device, &info, NULL, &memory)) {
		info.memoryTypeIndex = 1;
		GFX_CHECK(vkAllocateMemory(gfx.device, &info, NULL, &memory));
	}
	GFX_CHECK(vkBindBufferMemory(gfx.device, buffer, memory, 0));
	gfx_name(&gfx, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer, "terrain");
}

static void act(const char *event)
{
	if (!strcmp(event, "heavy"))
		run_job(heavy_rounds, "shadows");
	else if (!strcmp(event, "load"))
		load();
	else if (!strcmp(event, "recreate"))
		gfx_window_recreate(&gfx, &window);
	else if (!strcmp(event, "snapshot"))
		katra_snapshot();
	else if (!strcmp(event, "exit"))
		exit(0);
	else
		errx(2, "'%s' is no event", event);
}

/* Its ids are far from the frames' numbers, and one present in ten has none. */
static void present_with_id(unsigned long frame)
{
	uint64_t id = frame % 10 == 9 ? 0 : 1000 + 3 * frame;
	VkPresentIdKHR ids = { GFX_TYPE(PRESENT_ID_KHR), NULL, 1, &id };
	VkPresentInfoKHR info = {
		GFX_TYPE(PRESENT_INFO_KHR), &ids,	  1, &window.drawn[window.index], 1,
		&window.swapchain,	    &window.index
	};

	GFX_CHECK(vkQueuePresentKHR(gfx.queue, &info));
	if (frame % 10 == 5)
		GFX_CHECK(GFX_CALL(&gfx, vkWaitForPresentKHR)(gfx.device, window.swapchain, id,
							      UINT64_MAX));
}

static void open_game(char **events)
{
	static VkPhysicalDevicePresentWaitFeaturesKHR wait = {
		GFX_TYPE(PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR), NULL, VK_TRUE
	};
	static VkPhysicalDevicePresentIdFeaturesKHR id = {
		GFX_TYPE(PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR), &wait, VK_TRUE
	};
	static const char *const extensions[] = { "VK_KHR_present_id", "VK_KHR_present_wait",
						  NULL };

	if (getenv("GAME_IDS"))
		gfx = (struct gfx){ extensions, &id };
	gfx_open(&gfx);
	gfx_window_open(&gfx, &window);
	for (; *events; events++)
		if (strstr(*events, "heavy") && !heavy_rounds)
			prepare_heavy_work();
}

static void rest_until(uint64_t time)
{
	struct timespec until = { (time_t)(time / NS_PER_S), (long)(time % NS_PER_S) };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: game FRAMES [FRAME:EVENT]...");
	open_game(argv + 2);
	for (unsigned long frame = 0; frame < strtoul(argv[1], NULL, 10); frame++) {
		uint64_t start = monotonic_ns();
		char *end;

		for (char **event = argv + 2; *event; event++)
			if (strtoul(*event, &end, 10) == frame && *end == ':')
				act(end + 1);
		gfx_draw(&gfx, &window);
		if (gfx.extensions)
			present_with_id(frame);
		else
			gfx_present(&gfx, &window, 1);
		rest_until(start + FRAME_NS);
	}
	gfx_window_close(&gfx, &window);
	return 0;
}
