/* SPDX-License-Identifier: MIT */
/*
 * Writes gpu_client events. A driver may keep a reader of fdinfo waiting for as long as it moves
 * memory, so the reading is done by a thread of its own, and the lanes are drained meanwhile.
 */
#ifndef KATRA_RECORD_GPU_SAMPLER_H
#define KATRA_RECORD_GPU_SAMPLER_H

#include "record/drain/drain.h"

/* Ready when zeroed. */
struct gpu_sampler {
	struct gpu_reader *reader;
	bool tried;
	uint64_t presented_ns, frame_ns;
	bool long_frame; /* since the last step */
};

void gpu_sampler_present(struct gpu_sampler *sampler, uint64_t time);

/* After each pass of the drain. @game is the process that presents, or 0. */
void gpu_sampler_step(struct gpu_sampler *sampler, struct drain *drain, uint32_t game);
void gpu_sampler_finish(struct gpu_sampler *sampler);

#endif
