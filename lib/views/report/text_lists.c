// SPDX-License-Identifier: MIT
/* The lists of steps, of the worst hitches and spells, and of those of start-up and loading. */
#include "util/text.h"
#include "views/report/report.h"

#define STEPS_SHOWN 4
#define APART_SHOWN 3

/* A spell, or a hitch that is part of none. */
struct entry {
	uint64_t lost_ns;
	const struct hitch *hitch;
	const struct spell *spell;
};

static int by_loss(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return ORDER(b->lost_ns, a->lost_ns)					 ?:
		       ORDER(a->hitch->frame.start_ns, b->hitch->frame.start_ns) ?:
		       ORDER(a->hitch->frame.swapchain, b->hitch->frame.swapchain);
}

static bool is_play(const struct hitch *hitch)
{
	return hitch->frame.phase == PHASE_PLAY;
}

static void print_list(FILE *out, const struct analysis *analysis, bool play, size_t top)
{
	uint64_t left = analysis->phases[PHASE_PLAY].hitch_count;
	VECTOR(struct entry) entries = { 0 };

	for (size_t i = 0; i < analysis->hitches.count; i++) {
		const struct hitch *hitch = &analysis->hitches.items[i];

		if (!hitch->in_spell && is_play(hitch) == play)
			*vector_add(&entries) = (struct entry){ hitch->lost_ns, hitch };
	}
	for (size_t i = 0; i < analysis->spells.count; i++) {
		const struct spell *spell = &analysis->spells.items[i];

		if (is_play(&spell->example) == play)
			*vector_add(&entries) =
				(struct entry){ spell->lost_ns, &spell->example, spell };
	}
	vector_sort(&entries, by_loss);
	left = play ? left : analysis->all.hitch_count - left;
	top = MIN(top, entries.count);
	for (size_t i = 0; i < top; i++) {
		const struct entry *entry = &entries.items[i];

		fputs(i ? "\n" : play ? "\nWorst hitches\n" : "\nStart-up and loading\n", out);
		if (entry->spell)
			print_spell(out, analysis, entry->spell);
		else
			print_hitch(out, analysis, entry->hitch);
		left = excess(left, entry->spell ? entry->spell->hitches : 1);
	}
	if (top && left)
		fprintf(out, "\n  and %s more: see %s, or --frame N for any one frame\n",
			format_count(left).text, play ? "--top N" : "--json");
	free(entries.items);
}

void print_worst(FILE *out, const struct analysis *analysis, size_t top)
{
	print_list(out, analysis, true, top);
	print_list(out, analysis, false, MIN(top, APART_SHOWN));
}

/* Steps that made the game slower come first, and among them the largest. */
static double weight_of(const struct step *step)
{
	double change = (double)step->after_ns - (double)step->before_ns;

	return change > 0 ? change : 1 / change;
}

void print_steps(FILE *out, const struct analysis *analysis)
{
	const struct step *steps = analysis->steps.items;
	size_t count = analysis->steps.count, shown = 0;

	for (size_t i = 0; i < count && shown < STEPS_SHOWN; i++) {
		size_t weightier = 0;

		for (size_t j = 0; j < count; j++)
			weightier += weight_of(&steps[j]) > weight_of(&steps[i]);
		if (weightier >= STEPS_SHOWN)
			continue;
		fputs(shown++ ? "\n" : "\nLasting changes\n", out);
		print_step(out, analysis, &steps[i]);
	}
	if (count > shown)
		fprintf(out, "\n  and %zu more, which --json lists\n", count - shown);
}
