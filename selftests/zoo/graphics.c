// SPDX-License-Identifier: MIT
/* Vulkan frames, and the stalls that need a device. Their sizes are measured at the start. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "gfx.h"
#include "zoo.h"

#define TRIAL_MS 60
#define COMPLEXITY_MAX 8192

static struct gfx gfx;
static struct gfx_window window;
static struct gfx_job job;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint next_seed = 1;

/* The sizes that take about TRIAL_MS. */
static uint32_t complexity, rounds;

static void compile(uint32_t size, const char *name)
{
	VkPipeline pipeline = gfx_compile(&gfx, next_seed++, MIN(size, COMPLEXITY_MAX));

	gfx_name(&gfx, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, name);
	vkDestroyPipeline(gfx.device, pipeline, NULL);
}

static void run_job(uint32_t size, const char *unused)
{
	pthread_mutex_lock(&queue_lock);
	gfx_begin(&gfx);
	gfx_job_record(&gfx, &job, size);
	gfx_submit(&gfx, VK_NULL_HANDLE, VK_NULL_HANDLE);
	gfx_wait(&gfx);
	pthread_mutex_unlock(&queue_lock);
}

/* Of two tries the quicker counts, since the machine may be busy with other things. */
static uint32_t calibrate(void (*run)(uint32_t, const char *))
{
	for (uint32_t size = 8;; size *= 2) {
		uint64_t least = UINT64_MAX;

		for (int i = 0; i < 2 && least >= TRIAL_MS * MS; i++) {
			uint64_t start = now_ns();

			run(size, "trial");
			start = now_ns() - start;
			least = MIN(least, start);
		}
		if (least >= TRIAL_MS * MS)
			return size;
	}
}

void graphics_open(void)
{
	gfx_open(&gfx);
	gfx_window_open(&gfx, &window);
	gfx_job_open(&gfx, &job);
	run_job(1, NULL);
	complexity = calibrate(compile);
	rounds = calibrate(run_job);
}

void graphics_frame(void)
{
	pthread_mutex_lock(&queue_lock);
	gfx_frame(&gfx, &window);
	pthread_mutex_unlock(&queue_lock);
}

static void do_compile(struct stall *stall)
{
	compile(complexity * stall->ms / TRIAL_MS, stall->object);
}

static void do_gpu(struct stall *stall)
{
	run_job(rounds * stall->ms / TRIAL_MS, NULL);
}

/* lavapipe allocates lazily, so its only slow memory call is freeing what has been written. */
static void fill_device_memory(struct stall *stall)
{
	size_t bytes = 256 << 20;
	VkDeviceMemory memory = gfx_allocate(&gfx, bytes, NULL);
	void *map;

	GFX_CHECK(vkMapMemory(gfx.device, memory, 0, bytes, 0, &map));
	madvise((char *)map - (uintptr_t)map % 4096, bytes, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < bytes; at += 4096)
		((volatile char *)map)[at] = 1;
	stall->memory = memory;
}

static void do_free(struct stall *stall)
{
	vkFreeMemory(gfx.device, stall->memory, NULL);
}

const struct stall_type graphics_stalls[] = {
	{ "compile", do_compile },
	{ "gpu", do_gpu },
	{ "free", do_free, fill_device_memory },
	{},
};
