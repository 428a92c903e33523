/* SPDX-License-Identifier: MIT */
/* The two ways to a finished struct mem_map. Each gives NULL on failure. */
#ifndef KATRA_ANALYSIS_MEMORY_SOURCES_H
#define KATRA_ANALYSIS_MEMORY_SOURCES_H

#include <stdio.h>

#include "analysis/memory/model.h"

/* The JSON of VMA or D3D12MA. @path is for messages. */
struct mem_map *mem_read_dump(FILE *file, const char *path, struct error *error);

struct mem_moment {
	enum {
		MEM_AT_PEAK,
		MEM_AT_FRAME,
		MEM_AT_LAST_FRAME
	} kind;
	uint64_t frame;
	uint32_t pid; /* 0 for the process with the highest peak */
};

struct mem_map *mem_read_trace(int fd, const char *path, const struct mem_moment *moment,
			       struct error *error);

#endif
