/* SPDX-License-Identifier: MIT */
/* The events that describe the Vulkan objects which are alive, as katra mem replays them. */
#ifndef KATRA_CUT_OBJECTS_H
#define KATRA_CUT_OBJECTS_H

#include "views/cut/saved.h"
#include "util/map.h"

/* Empty when zeroed. */
struct objects {
	struct map processes;
	uint64_t order;
};

void objects_event(struct objects *objects, struct ktr_reader *reader,
		   const struct ktr_event *event);

/* Visits them in the order in which they came, and frees everything. */
void objects_finish(struct objects *objects, saved_visitor *visit, void *context);

#endif
