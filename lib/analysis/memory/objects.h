/* SPDX-License-Identifier: MIT */
/* The events that describe the Vulkan objects which are alive, as katra mem replays them. */
#ifndef KATRA_ANALYSIS_MEMORY_OBJECTS_H
#define KATRA_ANALYSIS_MEMORY_OBJECTS_H

#include "trace/saved.h"
#include "util/map.h"

/* Empty when zeroed. */
struct objects {
	struct map processes;
	uint64_t order;
	size_t count;
	size_t limit; /* of the count; 0 for none */
	uint64_t refused; /* events about objects beyond it */
};

/* Whether any event of this kind can matter. */
bool objects_want(unsigned int kind);

void objects_event(struct objects *objects, struct ktr_reader *reader,
		   const struct ktr_event *event);

/* Visits them in the order in which they came. */
void objects_visit(const struct objects *objects, saved_visitor *visit, void *context);
void objects_free(struct objects *objects);

#endif
