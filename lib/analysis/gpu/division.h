/* SPDX-License-Identifier: MIT */
/* Divides the time that a process waited for the GPU by what the GPU was doing. */
#ifndef KATRA_ANALYSIS_GPU_DIVISION_H
#define KATRA_ANALYSIS_GPU_DIVISION_H

#include "analysis/gpu/log.h"

#define RIVALS_MAX 8

struct rival {
	uint32_t pid, tid;
	uint64_t ahead_ns; /* on the ring that the process was waiting for */
	uint64_t beside_ns; /* on another one, since before the process's own job began */
	uint64_t ring_name;
};

/* Empty when zeroed. */
struct division {
	uint64_t own_ns, moving_ns;
	uint64_t shared_ns; /* of own_ns: other programs were at work too */
	bool by_jobs; /* and not only by the layer's times */
	struct rival rivals[RIVALS_MAX];
	size_t rival_count;

	/* The largest piece of own_ns. */
	uint64_t longest_ns;
	const struct gpu_job *job;
	const struct gpu_batch *batch;
};

/* Adds a wait from @start to @end. */
void divide_wait(const struct gpu_log *log, uint32_t pid, uint64_t start, uint64_t end,
		 uint64_t *budget, struct division *division);

const struct rival *division_rival(const struct division *division, uint32_t pid);

/* The submit behind the largest piece of the process's own work, or NULL. */
const struct gpu_submit *division_submit(const struct gpu_log *log, const struct division *division,
					 uint64_t *budget);

/*
 * When the GPU finished what the process had submitted by @presented, but at most @shown.
 * 0 if the trace has none of its work since @since.
 */
uint64_t gpu_ready_at(const struct gpu_log *log, uint32_t pid, uint64_t since, uint64_t presented,
		      uint64_t shown, uint64_t *budget);

#endif
