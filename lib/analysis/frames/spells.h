/* SPDX-License-Identifier: MIT */
/* Sums the hitches of a spell, so that it can be shown once. */
#ifndef KATRA_ANALYSIS_FRAMES_SPELLS_H
#define KATRA_ANALYSIS_FRAMES_SPELLS_H

#include "analysis/result.h"

struct spell_builder {
	struct spell spell;
	uint64_t lost_ns[CAUSE_COUNT];
	struct hitch worst[CAUSE_COUNT]; /* where lost_ns is not 0 */
};

void spell_begin(struct spell_builder *builder);

/* Marks @hitch as part of the spell. */
void spell_add(struct spell_builder *builder, struct hitch *hitch);
void spell_end(struct spell_builder *builder, struct analysis *analysis);

#endif
