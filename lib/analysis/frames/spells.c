// SPDX-License-Identifier: MIT
#include "analysis/frames/spells.h"

#include <string.h>

/* Beyond this many, a spell takes the place of the mildest. */
#define SPELLS_MAX 1024

void spell_begin(struct spell_builder *builder)
{
	memset(builder, 0, sizeof(*builder));
}

void spell_add(struct spell_builder *builder, struct hitch *hitch)
{
	const struct frame *frame = &hitch->frame;
	struct hitch *worst = &builder->worst[hitch->cause];
	struct spell *spell = &builder->spell;

	if (!spell->hitches++) {
		spell->frame = frame->number;
		spell->start_ns = frame->start_ns;
	}
	spell->duration_ns = frame->start_ns + frame->duration_ns - spell->start_ns;
	spell->lost_ns = add_capped(spell->lost_ns, hitch->lost_ns);
	hitch->in_spell = true;
	hitch->spell = spell->frame;
	builder->lost_ns[hitch->cause] = add_capped(builder->lost_ns[hitch->cause], hitch->lost_ns);
	if (hitch->lost_ns > worst->lost_ns) {
		hitch_free(worst);
		*worst = hitch_summary(hitch);
	}
}

static void keep_spell(struct spell *spell, struct analysis *analysis)
{
	struct spell *mildest = spell;

	analysis->spell_count++;
	if (analysis->spells.count < SPELLS_MAX) {
		*vector_add(&analysis->spells) = *spell;
		return;
	}
	for (size_t i = 0; i < analysis->spells.count; i++)
		if (analysis->spells.items[i].lost_ns < mildest->lost_ns)
			mildest = &analysis->spells.items[i];
	hitch_free(&mildest->example);
	*mildest = *spell;
}

void spell_end(struct spell_builder *builder, struct analysis *analysis)
{
	struct spell *spell = &builder->spell;
	int most = 0;

	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		if (builder->lost_ns[cause] > builder->lost_ns[most])
			most = cause;
	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		if (cause != most)
			hitch_free(&builder->worst[cause]);
	if (!builder->lost_ns[most])
		return;
	spell->example = builder->worst[most];
	spell->cause_lost_ns = builder->lost_ns[most];
	keep_spell(spell, analysis);
}
