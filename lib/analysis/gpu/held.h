/* SPDX-License-Identifier: MIT */
#ifndef KATRA_ANALYSIS_GPU_HELD_H
#define KATRA_ANALYSIS_GPU_HELD_H

#include <stdbool.h>
#include <stdint.h>

/* A time in which the display kept one picture, though a frame had been presented. */
struct held {
	uint64_t lost_ns; /* 0 if there was none */
	uint64_t frame; /* the number of the one that was kept waiting */
	uint64_t still_ns; /* for how long the picture stayed */
	uint64_t ready; /* when the GPU had finished that frame, or else its present */
	uint64_t shown; /* when the picture changed */
	uint64_t compositor; /* the key of its name, or 0 */
	bool by_gpu; /* the frame was not finished in time */
	bool roughly; /* the times are those of waits */
	bool unsure; /* the compositor may not be at fault */
};

#endif
