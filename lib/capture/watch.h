/* SPDX-License-Identifier: MIT */
/* Notices long frames and crashes while the lanes are being drained. */
#ifndef KATRA_CAPTURE_WATCH_H
#define KATRA_CAPTURE_WATCH_H

#include "capture/drain.h"

#define WATCHED_SWAPCHAINS 32

struct watched_swapchain {
	uint64_t id;
	uint32_t pid;
	bool vulkan;
	uint64_t frame;
	uint64_t presented_ns;
};

struct watch {
	uint64_t hitch_ns; /* the shortest frame that is one; 0 for none */
	const struct ktr_writer *writer;
	struct watched_swapchain swapchains[WATCHED_SWAPCHAINS];
	bool paused;
	uint64_t break_ns; /* no frame spans this moment */
	uint64_t loss_end_ns;
	uint32_t presenter; /* the pid that presented last */

	/* Findings, which the caller clears. */
	uint64_t hitch_end_ns; /* of the first hitch */
	uint64_t hitch_duration_ns;
	uint32_t crashed; /* a pid */
};

void watch_start(struct watch *watch, struct drain *drain, uint64_t hitch_ns);

/* Whether the process is writing a core dump, which can take longer than a whole window. */
bool is_dumping_core(uint32_t pid);

#endif
