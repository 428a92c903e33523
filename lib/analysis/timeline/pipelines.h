/* SPDX-License-Identifier: MIT */
/* The debug names of pipelines. One gets its name just after it was made, so few are kept. */
#ifndef KATRA_ANALYSIS_TIMELINE_PIPELINES_H
#define KATRA_ANALYSIS_TIMELINE_PIPELINES_H

#include "analysis/timeline/interval.h"

#define PIPELINES_KEPT 64

struct pipelines {
	struct pipeline {
		uint64_t id, hash, name, time;
		uint32_t pid, tid;
	} recent[PIPELINES_KEPT];
	unsigned int count;
};

/* Takes a pipeline_create or vk_name event. */
void pipelines_event(struct pipelines *pipelines, const struct ktr_event *event);

/* The key of the name of what @compile made, or 0. */
uint64_t pipelines_name(const struct pipelines *pipelines, const struct interval *compile);

#endif
