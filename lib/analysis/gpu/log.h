/* SPDX-License-Identifier: MIT */
/* The recent past of the GPU and the display, as the timeline is that of the threads. */
#ifndef KATRA_ANALYSIS_GPU_LOG_H
#define KATRA_ANALYSIS_GPU_LOG_H

#include "analysis/gpu/heaps.h"
#include "analysis/timeline/timeline.h"

/* The layer reads the GPU's times back, and the recorder the driver's totals, within this long. */
#define GPU_NEWS_NS NS_PER_S

/* A job of the kernel's scheduler. A ring runs its jobs one after another. */
struct gpu_job {
	uint64_t time; /* when it was done */
	uint64_t queued, started;
	uint64_t ring_name;
	uint32_t ring, device;
	uint32_t tid, pid; /* both KATRA_TID_IDLE if unknown */
	bool moves; /* the driver made it, to move memory */
	bool draws; /* or computes: its ring shares the GPU's cores with others of that kind */
};

/* A batch that the layer timed. */
struct gpu_batch {
	uint64_t time; /* when that was read back */
	uint64_t submitted, started, ended;
	uint64_t span; /* its submit's */
	uint32_t pid;
};

#define SUBMIT_LABELS 3

struct gpu_submit {
	uint64_t time;
	uint64_t span;
	uint64_t labels[SUBMIT_LABELS]; /* of its first command buffers that have any */
	uint64_t zone;
	uint32_t tid, pid;
};

struct gpu_move {
	uint64_t time;
	uint32_t tid;
	bool evicts;
};

/* A period of one process's use of one GPU. */
struct gpu_sample {
	uint64_t time;
	struct katra_client_payload use;
};

/* A vblank, or news of a frame. */
struct display_news {
	uint64_t time;
	uint64_t when;
	uint64_t number; /* of the frame, or of the CRTC */
	uint32_t pid; /* 0 for a vblank */
};

/* Empty when zeroed, but for the first four. */
struct gpu_log {
	struct timeline *timeline;
	const struct analysis_options *options;
	struct gpu_use *use;
	uint64_t *budget; /* for searches, which must not use up that of the walks */

	struct recent jobs, batches, submits, moves, samples, news;
	struct map rings; /* when each was last done with a job */
	struct heaps heaps;
};

bool gpu_log_wants(unsigned int kind);
void gpu_log_event(struct gpu_log *log, const struct ktr_event *event);

/* Completes `use`, and frees the rest. */
void gpu_log_finish(struct gpu_log *log);

static inline uint64_t overlap(uint64_t start, uint64_t end, uint64_t from, uint64_t to)
{
	return excess(MIN(end, to), MAX(start, from));
}

#endif
