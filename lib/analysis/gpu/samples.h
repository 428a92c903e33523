/* SPDX-License-Identifier: MIT */
/* Finds a rival for the GPU in the totals of DRM fdinfo, where no job was recorded. */
#ifndef KATRA_ANALYSIS_GPU_SAMPLES_H
#define KATRA_ANALYSIS_GPU_SAMPLES_H

#include "analysis/gpu/log.h"

/* What is to be accounted for. */
struct gpu_loss {
	uint32_t pid;
	uint64_t onset; /* up to here the frames were normal */
	uint64_t start, end; /* of the frame */
	uint64_t ns;
	bool lasting; /* every frame since the onset lost as much */
};

/* Returns whether some program's use of the game's GPU rose by enough, and then gives that use. */
bool find_sampled_rival(const struct gpu_log *log, const struct gpu_loss *loss, uint64_t *budget,
			struct katra_client_payload *rival);

#endif
