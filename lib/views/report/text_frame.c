// SPDX-License-Identifier: MIT
/* One explained frame, spell or step, for a terminal. */
#include <inttypes.h>

#include "views/report/report.h"
#include "util/text.h"

void print_thread(FILE *out, const char *name, uint32_t tid)
{
	print_text(out, name);
	fprintf(out, " (%" PRIu32 ")", tid);
}

static void print_chain(FILE *out, const struct hitch *hitch)
{
	const struct link *links = hitch->chain.items;

	fputs("    ", out);
	print_thread(out, links[0].name, links[0].tid);
	for (size_t i = 0; i < hitch->chain.count; i++) {
		fputs(i ? ",\n    which " : " ", out);
		print_text(out, links[i].text);
		if (i + 1 < hitch->chain.count) {
			fputs(" for ", out);
			print_thread(out, links[i + 1].name, links[i + 1].tid);
		}
	}
	fputc('\n', out);
}

static void print_other_causes(FILE *out, const struct hitch *hitch)
{
	bool any = false;

	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		double growth =
			in_ms(hitch->frame.cause_ns[cause]) - in_ms(hitch->normal_cause_ns[cause]);

		if (cause == hitch->cause || growth < in_ms(hitch->lost_ns) / 8)
			continue;
		fprintf(out, "%s%s +%.1f ms", any ? ", " : "    also: ", cause_label(cause),
			growth);
		any = true;
	}
	if (any)
		fputc('\n', out);
}

static void print_doubts(FILE *out, const struct hitch *hitch)
{
	const char *separator = ": ";

	if (!hitch->doubts)
		return;
	fprintf(out, "    %s", certainty_name(hitch->certainty));
	for (int doubt = 0; doubt < DOUBT_COUNT; doubt++) {
		if (hitch->doubts & 1U << doubt) {
			fprintf(out, "%s%s", separator, doubt_text(doubt));
			separator = "; ";
		}
	}
	fputc('\n', out);
}

/* Ends the first line, and explains the frame. */
static void print_rest(FILE *out, const struct analysis *analysis, uint64_t start_ns,
		       const char *lead, const struct hitch *hitch)
{
	const struct frame *frame = &hitch->frame;

	fprintf(out, "   at %.2f s", trace_seconds(analysis, start_ns));
	if (frame->phase != PHASE_PLAY)
		fputs(frame->phase == PHASE_STARTUP ? "   start-up" : "   loading", out);
	if (analysis->swapchains.count > 1)
		fprintf(out, "   swapchain %" PRIu32, frame->swapchain);
	fputc('\n', out);
	if (lead)
		fprintf(out, "    %s frame %" PRIu64 " (%.1f ms):\n", lead, frame->number,
			in_ms(frame->duration_ns));
	print_chain(out, hitch);
	if (frame->late)
		print_other_causes(out, hitch);
	print_doubts(out, hitch);
}

void print_hitch(FILE *out, const struct analysis *analysis, const struct hitch *hitch)
{
	const struct frame *frame = &hitch->frame;

	fprintf(out, "  frame %" PRIu64 "   %s%.1f ms (normal %.1f)   ", frame->number,
		frame->unfinished ? "never ended: a freeze of " :
		frame->still_ns	  ? "held back: a picture of " :
				    "",
		in_ms(frame_felt_ns(frame)),
		in_ms(frame->still_ns ? excess(frame->still_ns, hitch->lost_ns) :
					frame->normal_ns));
	if (frame->late)
		fprintf(out, "%s   +%.1f ms", cause_label(hitch->cause), in_ms(hitch->growth_ns));
	else
		fputs("not late", out);
	print_rest(out, analysis, frame->start_ns, NULL, hitch);
}

void print_spell(FILE *out, const struct analysis *analysis, const struct spell *spell)
{
	uint64_t normal_ns = spell->example.frame.normal_ns;
	double share = percent(spell->cause_lost_ns, spell->lost_ns);

	fprintf(out, "  %s frames from frame %" PRIu64 "   %.1f ms each (normal %.1f)   %s",
		format_count(spell->hitches).text, spell->frame,
		in_ms(normal_ns + spell->lost_ns / spell->hitches), in_ms(normal_ns),
		cause_label(spell->example.cause));
	if (share < 99.5)
		fprintf(out, " (%.0f%%)", share);
	fprintf(out, "   +%s", format_duration(spell->lost_ns).text);
	print_rest(out, analysis, spell->start_ns, "For example,", &spell->example);
}

void print_step(FILE *out, const struct analysis *analysis, const struct step *step)
{
	bool slower = step->after_ns > step->before_ns;

	fprintf(out, "  from frame %" PRIu64 "   %.1f ms (before %.1f), %.0f fps   %s   %c%.1f ms",
		step->frame, in_ms(step->after_ns), in_ms(step->before_ns), fps(step->after_ns),
		cause_label(step->example.cause), slower ? '+' : '-',
		in_ms(step->example.growth_ns));
	print_rest(out, analysis, step->start_ns, slower ? "After it, in" : "Before it, in",
		   &step->example);
	if (slower)
		print_advice(out, step->example.advice);
}

static void print_causes(FILE *out, const struct hitch *hitch)
{
	fprintf(out, "\n  %-17s %10s %10s\n", "time by cause", "this frame", "normal");
	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		if (hitch->frame.cause_ns[cause] || hitch->normal_cause_ns[cause])
			fprintf(out, "  %-17s %7.2f ms %7.2f ms\n", cause_label(cause),
				in_ms(hitch->frame.cause_ns[cause]),
				in_ms(hitch->normal_cause_ns[cause]));
}

static void print_stack(FILE *out, const struct code *code)
{
	if (code->stack.count)
		fputs("\n  stack, innermost first\n", out);
	for (size_t i = 0; i < code->stack.count; i++) {
		const struct code_frame *frame = &code->stack.items[i];

		fputs(i == code->lead ? "  > " : "    ", out);
		print_text(out, frame->function ?: "?");
		fputs(frame->inlined ? " (inlined)   " : "   ", out);
		print_text(out, frame->module ?: "?");
		fprintf(out, "+0x%" PRIx64, frame->offset);
		if (frame->file && frame->line) {
			fputs("   ", out);
			print_text(out, frame->file);
			fprintf(out, ":%" PRIu32, frame->line);
		}
		fputc('\n', out);
	}
}

void report_frames_text(FILE *out, const struct analysis *analysis, struct ktr_reader *reader)
{
	for (size_t i = 0; i < analysis->chosen.count; i++) {
		fputs(i ? "\n" : "", out);
		print_hitch(out, analysis, &analysis->chosen.items[i]);
		if (analysis->chosen.items[i].frame.late)
			print_advice(out, analysis->chosen.items[i].advice);
		print_stack(out, &analysis->chosen.items[i].code);
		print_causes(out, &analysis->chosen.items[i]);
		print_path(out, &analysis->chosen.items[i], reader);
	}
}
