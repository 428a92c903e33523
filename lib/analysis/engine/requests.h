/* SPDX-License-Identifier: MIT */
/* A request's critical path: from its last span back through whichever cause ended latest. */
#ifndef KATRA_ANALYSIS_ENGINE_REQUESTS_H
#define KATRA_ANALYSIS_ENGINE_REQUESTS_H

#include "analysis/timeline/timeline.h"

/* Ready when zeroed and given its timeline and the engine that gets the result. */
struct request_graph {
	const struct timeline *timeline;
	struct engine *engine;
	VECTOR(struct request_node) nodes; /* spans and instants, since they were last settled */
	struct map by_span; /* to an index + 1 */
};

static inline bool requests_want(const struct request_graph *graph, const struct ktr_event *event)
{
	return event->request || (graph->nodes.count && event->phase == KATRA_PHASE_END);
}

void requests_event(struct request_graph *graph, const struct ktr_event *event);
void requests_settle(struct request_graph *graph);

#endif
