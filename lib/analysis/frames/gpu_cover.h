/* SPDX-License-Identifier: MIT */
/* The times at which the GPU was lately busy. Its queues work side by side, and count once. */
#ifndef KATRA_ANALYSIS_FRAMES_GPU_COVER_H
#define KATRA_ANALYSIS_FRAMES_GPU_COVER_H

#include <stdbool.h>
#include <stdint.h>

/* A few frames' batches: the queues' times are read back at about the same moments. */
#define GPU_COVER_PIECES 128

struct gpu_piece {
	uint64_t start, end;
};

/* Empty when zeroed. */
struct gpu_cover {
	struct gpu_piece pieces[GPU_COVER_PIECES]; /* in order of time; none overlap */
	unsigned int count;
};

/* Takes from @work its first stretch that was not yet covered, and covers it. False if none is
 * left. */
bool gpu_cover_take(struct gpu_cover *cover, struct gpu_piece *work, struct gpu_piece *taken);

#endif
