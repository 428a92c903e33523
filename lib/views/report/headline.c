// SPDX-License-Identifier: MIT
#include "views/report/headline.h"

#include "util/text.h"
#include "views/report/report.h"

struct freezes {
	uint64_t count, lost_ns;
	const struct frame *longest;
};

static struct freezes find_freezes(const struct analysis *analysis)
{
	struct freezes freezes = { 0 };

	for (size_t i = 0; i < analysis->hitches.count; i++) {
		const struct hitch *hitch = &analysis->hitches.items[i];

		if (!hitch->frame.unfinished)
			continue;
		freezes.count++;
		freezes.lost_ns = add_capped(freezes.lost_ns, hitch->lost_ns);
		if (!freezes.longest || hitch->frame.duration_ns > freezes.longest->duration_ns)
			freezes.longest = &hitch->frame;
	}
	return freezes;
}

static void print_late(FILE *out, const struct analysis *analysis, const struct freezes *freezes)
{
	uint64_t late = analysis->all.hitch_count - freezes->count;

	if (!late && freezes->count) {
		fputs("The frames before that were on time", out);
		return;
	}
	fprintf(out, "%s of %s frame%s %s late", late ? format_count(late).text : "None",
		format_count(analysis->frames).text, plural(analysis->frames, "s"),
		late > 1 ? "were" : "was");
	if (late)
		fprintf(out, ", which lost %s in %s of %s",
			format_duration(analysis->all.lost_ns - freezes->lost_ns).text,
			is_narrowed(analysis) ? "a range" : "a recording",
			format_duration(analysis->to_ns - analysis->from_ns).text);
}

static void mention_steps(FILE *out, const struct analysis *analysis)
{
	const struct step *step = analysis->steps.items;

	if (analysis->steps.count == 1)
		fprintf(out, ".\nAt %.1f s the frame time stepped from %.1f to %.1f ms",
			trace_seconds(analysis, step->start_ns), in_ms(step->before_ns),
			in_ms(step->after_ns));
	else if (analysis->steps.count)
		fprintf(out, ".\nThe frame time stepped %s times",
			format_count(analysis->steps.count).text);
}

char *headline_verdict(const struct analysis *analysis)
{
	struct freezes freezes = find_freezes(analysis);
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		out_of_memory();
	if (freezes.longest)
		fprintf(out, "The game froze for %s, %s.\n",
			format_duration(freezes.longest->duration_ns).text,
			freeze_end_text(freezes.longest->freeze_end));
	print_late(out, analysis, &freezes);
	mention_steps(out, analysis);
	if (fclose(out))
		out_of_memory();
	return text;
}

static char *say_phases(const struct analysis *analysis)
{
	const struct tally *play = &analysis->phases[PHASE_PLAY];
	struct freezes freezes = find_freezes(analysis);
	uint64_t apart = analysis->all.hitch_count - play->hitch_count;
	const char *when = !analysis->phases[PHASE_LOADING].hitch_count ? "start-up" :
			   !analysis->phases[PHASE_STARTUP].hitch_count ? "loading" :
									  "start-up and loading";

	if (!apart)
		return NULL;
	if (play->hitch_count == freezes.count)
		return xasprintf("The late frame%s came during %s, and none during play.",
				 plural(apart, "s"), when);
	return xasprintf("Of the late frames, %s came during %s. The %s during play lost %s.",
			 format_count(apart).text, when,
			 format_count(play->hitch_count - freezes.count).text,
			 format_duration(play->lost_ns - freezes.lost_ns).text);
}

char *headline_aside(const struct analysis *analysis)
{
	char *phases = say_phases(analysis), *both;

	if (!analysis->crashed)
		return phases;
	both = xasprintf(
		"This snapshot was taken because the game, or a program that it started, crashed.%s%s",
		phases ? " " : "", phases ?: "");
	free(phases);
	return both;
}

const char *headline_limits(const struct analysis *analysis)
{
	if (!analysis->scheduler)
		return "This trace has no kernel data, so only recorded calls can be blamed: running, waiting and being kept off the CPU look alike. katra doctor says what is missing.";
	if (analysis->source == SOURCE_PROC)
		return "This trace has kernel data from /proc, which katra reads only while a frame is overdue. So short hitches can stay unexplained, running code is seldom named, and no answer is certain. katra doctor says how to get more.";
	if (analysis->source == SOURCE_PERF)
		return "This trace has kernel data from perf events. They show neither disks nor the kernel's own work, and other programs only as busy or not. The module would show those too.";
	return NULL;
}
