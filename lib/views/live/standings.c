// SPDX-License-Identifier: MIT
#include "views/live/live.h"

#include <string.h>

#include "analysis/blame/hitches.h"
#include "util/text.h"
#include "views/report/report.h"

#define MISHAP_ROWS 2
/* The totals, an empty line on each side of the ranking, and the cursor's. */
#define OTHER_ROWS 4

#define HOME "\033[H"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"
#define ERASE_LINE "\033[K"
#define ERASE_BELOW "\033[J"

static bool is_same_spell(const struct hitch *a, const struct hitch *b)
{
	return a->in_spell && b->in_spell && a->spell == b->spell &&
	       a->frame.swapchain == b->frame.swapchain;
}

void standings_add(struct standings *standings, const struct frame *frame,
		   const struct hitch *hitch)
{
	struct mishap *mishap = &standings->recent[(standings->mishaps - 1) % RECENT_MAX];

	standings->frames += !frame->unfinished;
	if (!hitch)
		return;
	tally_add(&standings->tally, hitch);
	tally_sort(&standings->tally);
	if (!is_same_spell(&mishap->worst, hitch)) {
		mishap = &standings->recent[standings->mishaps++ % RECENT_MAX];
		mishap->start_ns = frame->start_ns;
		mishap->hitches = 0;
	}
	if (!mishap->hitches++ || hitch->lost_ns > mishap->worst.lost_ns) {
		hitch_free(&mishap->worst);
		mishap->worst = hitch_summary(hitch);
	}
}

void standings_free(struct standings *standings)
{
	for (size_t i = 0; i < RECENT_MAX; i++)
		hitch_free(&standings->recent[i].worst);
	tally_free(&standings->tally);
}

void print_standings(FILE *out, const struct standings *standings, size_t causes)
{
	const struct tally *tally = &standings->tally;

	fprintf(out, "%s hitch%s in %s frame%s", format_count(tally->hitch_count).text,
		plural(tally->hitch_count, "es"), format_count(standings->frames).text,
		plural(standings->frames, "s"));
	if (tally->hitch_count)
		fprintf(out, ", %s lost\n", format_duration(tally->lost_ns).text);
	fputc('\n', out);
	for (size_t i = 0; i < MIN(tally->ranking.count, causes); i++)
		print_rank(out, tally, &tally->ranking.items[i]);
}

void print_mishap(FILE *out, const struct standings *standings, uint64_t index, uint64_t origin_ns)
{
	const struct mishap *mishap = &standings->recent[index % RECENT_MAX];
	const struct hitch *hitch = &mishap->worst;
	const struct frame *frame = &hitch->frame;
	unsigned int seconds = excess(mishap->start_ns, origin_ns) / NS_PER_S;

	fprintf(out, "%3u:%02u  %.1f ms (normal %.1f)   %s", seconds / 60, seconds % 60,
		in_ms(frame_felt_ns(frame)), in_ms(frame->normal_ns), cause_label(hitch->cause));
	if (hitch->certainty != CERTAINTY_CERTAIN && hitch->cause != CAUSE_UNKNOWN)
		fprintf(out, " (%s)", certainty_name(hitch->certainty));
	if (hitch->code.function) {
		fputs(" in ", out);
		print_text(out, hitch->code.function);
	}
	if (mishap->hitches > 1)
		fprintf(out, ", the worst of a spell of %s", format_count(mishap->hitches).text);
	if (frame->unfinished)
		fputs(", a freeze", out);
	if (frame->phase != PHASE_PLAY)
		fputs(frame->phase == PHASE_STARTUP ? ", at start-up" : ", while loading", out);
	fputs("\n        ", out);
	print_text(out, hitch->detail);
	fputc('\n', out);
}

/* Each line replaces the old one, since clearing the screen first would flicker. */
static void paint(FILE *out, const char *text)
{
	fputs(HOME WRAP_OFF, out);
	for (const char *end; (end = strchr(text, '\n')); text = end + 1)
		fprintf(out, ERASE_LINE "%.*s\n", (int)(end - text), text);
	fputs(ERASE_BELOW WRAP_ON, out);
}

void draw_standings(FILE *out, const struct standings *standings, uint64_t origin_ns,
		    unsigned int rows)
{
	size_t causes = MIN(standings->tally.ranking.count, rows / 3), size;
	uint64_t room = MIN(excess(rows, OTHER_ROWS + causes) / MISHAP_ROWS, RECENT_MAX);
	char *text;
	FILE *screen = open_memstream(&text, &size);

	if (!screen)
		out_of_memory();
	print_standings(screen, standings, causes);
	fputc('\n', screen);
	for (uint64_t i = standings->mishaps; i > excess(standings->mishaps, room); i--)
		print_mishap(screen, standings, i - 1, origin_ns);
	if (fclose(screen))
		out_of_memory();
	paint(out, text);
	free(text);
}
