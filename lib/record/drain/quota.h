/* SPDX-License-Identifier: MIT */
/* Writes a cpu_throttled event when a CPU quota has held back the process that presents. */
#ifndef KATRA_RECORD_DRAIN_QUOTA_H
#define KATRA_RECORD_DRAIN_QUOTA_H

#include <limits.h>

#include "record/drain/drain.h"

/* Ready when zeroed. */
struct quota {
	uint64_t presented_ns;
	uint64_t frame_ns;
	bool long_frame; /* since the last look */
	uint64_t looked_ns;
	uint64_t throttled_us; /* in all, at that look */
	char cgroup[PATH_MAX];
};

void quota_present(struct quota *quota, uint64_t time);

/* After each pass of the drain. */
void quota_step(struct quota *quota, struct drain *drain, uint32_t pid, bool last);

#endif
