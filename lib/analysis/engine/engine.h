/* SPDX-License-Identifier: MIT */
/* Sums what an engine reports about itself: epochs, caches, decompression and subsystems. */
#ifndef KATRA_ANALYSIS_ENGINE_ENGINE_H
#define KATRA_ANALYSIS_ENGINE_ENGINE_H

#include "analysis/result.h"

static inline bool engine_wants(unsigned int kind)
{
	return kind == KATRA_KIND_CACHE_HIT || kind == KATRA_KIND_CACHE_MISS ||
	       kind == KATRA_KIND_KATRA_EPOCH || kind == KATRA_KIND_KATRA_DECOMPRESS ||
	       kind == KATRA_KIND_KATRA_SUBSYSTEM_STATE;
}

void engine_event(struct engine *engine, struct dictionary *dictionary,
		  const struct ktr_event *event);

/* The epoch in which the frame ends, or NULL. */
struct epoch *engine_epoch_of(const struct engine *engine, const struct frame *frame);
void engine_frame(struct engine *engine, const struct frame *frame);
void engine_finish(struct engine *engine, uint64_t end);

#endif
