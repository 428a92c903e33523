/* SPDX-License-Identifier: MIT */
/*
 * Each process's video memory against its budget. That is a device's largest local heap: the small
 * one that the CPU can map is often full, and no harm.
 */
#ifndef KATRA_ANALYSIS_GPU_HEAPS_H
#define KATRA_ANALYSIS_GPU_HEAPS_H

#include "analysis/gpu/recent.h"
#include "analysis/result.h"

/* The heap as it was from one moment on. */
struct heap_level {
	uint64_t time;
	uint64_t usage, budget; /* the budget is 0 if the driver gives none */
	uint64_t short_at; /* when it last filled up, refused an allocation or was passed over */
	uint32_t pid;
	bool full;
	bool refused, passed_over; /* within a second of `short_at` */
};

/* Empty when zeroed. */
struct heaps {
	struct map processes;
	struct recent levels;
};

static inline bool heaps_want(unsigned int kind)
{
	return kind == KATRA_KIND_VK_HEAP || kind == KATRA_KIND_VK_HEAP_USAGE ||
	       kind == KATRA_KIND_VK_MEMORY_ALLOC;
}

/* Adds to @use, unless that is NULL. */
void heaps_event(struct heaps *heaps, const struct ktr_event *event, struct gpu_use *use);

/* NULL if nothing is known. */
const struct heap_level *heaps_at(const struct heaps *heaps, uint32_t pid, uint64_t time,
				  uint64_t *budget);

void heaps_free(struct heaps *heaps);

#endif
