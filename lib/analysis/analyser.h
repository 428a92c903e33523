/* SPDX-License-Identifier: MIT */
/* The state of one pass over a trace. */
#ifndef KATRA_ANALYSIS_ANALYSER_H
#define KATRA_ANALYSIS_ANALYSER_H

#include "analysis/explain.h"

/* The spans and instants that belong to requests, since they were last settled. */
struct request_graph {
	VECTOR(struct request_node) nodes;
	struct map by_span; /* to an index + 1 */
};

struct analyser {
	struct analysis *analysis;
	struct analysis_options options;
	struct timeline timeline;
	uint64_t credit; /* for walks; every event adds to it */

	struct frame_splitter splitter; /* each presenter's user is its track */

	struct rank ranks[CAUSE_COUNT];
	size_t hitch_bytes;
	uint64_t least_kept_ns;

	struct request_graph requests;
};

/* frames.c */
void frames_start(struct analyser *analyser);
void frames_event(struct analyser *analyser, const struct ktr_event *event);
void frames_gpu_work(struct analyser *analyser, const struct ktr_event *event);
void frames_finish(struct analyser *analyser);

/* Keeps the stints that frames still need in the timeline's ring, or judges those frames now. */
void frames_make_room(struct analyser *analyser);

/* hitches.c */
size_t hitches_segment_limit(const struct analyser *analyser);
void hitches_add(struct analyser *analyser, struct hitch *hitch); /* takes over its memory */
void hitches_finish(struct analyser *analyser);
void hitch_free(struct hitch *hitch);

/* engine.c */
void engine_event(struct analyser *analyser, const struct ktr_event *event);
void engine_frame(struct engine *engine, const struct frame *frame);
void engine_finish(struct analyser *analyser);

/* requests.c */
void requests_event(struct analyser *analyser, const struct ktr_event *event);
void requests_settle(struct analyser *analyser);
void request_free(struct request *request);

#endif
