/* SPDX-License-Identifier: MIT */
/* What a DRM driver says of one open file: the kernel's Documentation/gpu/drm-usage-stats.rst. */
#ifndef KATRA_RECORD_GPU_FDINFO_H
#define KATRA_RECORD_GPU_FDINFO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FDINFO_ENGINES 6

/* Only the engines that draw or compute. */
struct drm_engine {
	char name[16];
	uint64_t busy_ns;
	uint64_t cycles, total_cycles; /* what xe gives instead */
};

struct drm_usage {
	uint64_t client; /* the same for each descriptor of one open file */
	uint32_t device; /* never 0 */
	uint64_t video_bytes, system_bytes;
	struct drm_engine engines[FDINFO_ENGINES];
	size_t engine_count;
};

/* Returns false if @text tells of no client's use. */
bool fdinfo_parse(const char *text, struct drm_usage *usage);

/* The time of the busiest engine between two readings that were @period_ns apart. */
uint64_t fdinfo_busy_ns(const struct drm_usage *before, const struct drm_usage *after,
			uint64_t period_ns);

#endif
