/* SPDX-License-Identifier: MIT */
/*
 * GPU time. A batch is timed by a bracket: two small command buffers, put first and last in it,
 * that write timestamps and copy them to mapped memory. Reading them back is then a load, where
 * vkGetQueryPoolResults() may enter the kernel, or wait for the whole device as lavapipe's does.
 */
#ifndef KATRA_VULKAN_GPU_H
#define KATRA_VULKAN_GPU_H

#include "layer.h"

#define MAX_BRACKETS 256

/* As vkCmdCopyQueryPoolResults() writes it. */
struct timestamp {
	uint64_t ticks __attribute__((aligned(8)));
	uint64_t available;
};

struct bracket {
	struct bracket *next;
	VkCommandBuffer before, after;
	struct timestamp *results; /* two */
	uint64_t submit_span, submit_ns;
	uint32_t session;
	uint32_t untimed; /* batches since the previous bracket that got none */
};

/* One queue's Vulkan objects. Only the thread that submits uses them. */
struct bracket_pool {
	VkCommandPool commands;
	VkQueryPool queries;
	VkBuffer buffer;
	VkDeviceMemory memory;
	struct timestamp *results;
	uint32_t count;
	struct bracket brackets[MAX_BRACKETS];
};

/* brackets.c */
bool bracket_pool_init(struct device *device, struct bracket_pool *pool, uint32_t family);
void bracket_pool_destroy(struct device *device, struct bracket_pool *pool);
struct bracket *bracket_new(struct device *device, struct bracket_pool *pool);
void bracket_clear(struct bracket *bracket);
bool bracket_read(const struct bracket *bracket, uint64_t *start, uint64_t *end);

/* The brackets of one submit. */
struct timing {
	struct device *device;
	struct gpu_timer *timer;
	struct bracket *first, **last;
};

/*
 * gpu.c. gpu_begin() returns @size bytes for a copy of the submit, which last until the queue's
 * next one, or NULL if the submit is not to be timed. gpu_end() follows it in either case.
 */
void *gpu_begin(struct timing *timing, struct device *device, struct queue *queue, size_t size);
struct bracket *gpu_bracket(struct timing *timing, bool possible);
void gpu_end(struct timing *timing, uint64_t submit_span, VkResult result);

/* Writes the events of the work that has finished. It never waits. */
void gpu_collect(struct device *device);
void gpu_destroy(struct device *device);

#endif
