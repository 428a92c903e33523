// SPDX-License-Identifier: MIT
/* The report for a terminal: the verdict first. */
#include <inttypes.h>
#include <string.h>

#include "views/report/gpu.h"
#include "views/report/no_frames.h"
#include "views/report/report.h"
#include "views/report/headline.h"
#include "util/text.h"

#define WIDTH 96
#define SWAPCHAINS_SHOWN 8
#define CALLS_SHOWN 8
#define PATTERNS_SHOWN 8

/* The first line has @label in the last columns of its indent. */
static void print_labelled(FILE *out, int indent, const char *label, const char *text)
{
	for (; *text; label = "") {
		int length = (int)strlen(text);

		if (length > WIDTH - indent)
			for (length = WIDTH - indent; length > 1 && text[length] != ' ';)
				length--;
		fprintf(out, "%*s%.*s\n", indent, label, length, text);
		text += length + (text[length] == ' ');
	}
}

void print_wrapped(FILE *out, int indent, const char *text)
{
	print_labelled(out, indent, "", text);
}

void print_advice(FILE *out, struct advice advice)
{
	print_labelled(out, 17, "Player:    ", advice.player);
	print_labelled(out, 17, "Developer: ", advice.developer);
}

void print_rank(FILE *out, const struct tally *tally, const struct rank *rank)
{
	fprintf(out, "  %-17s %9s %3.0f%%   %s hitch%s", cause_label(rank->cause),
		format_duration(rank->lost_ns).text, percent(rank->lost_ns, tally->lost_ns),
		format_count(rank->hitches).text, plural(rank->hitches, "es"));
	if (rank->unsure && rank->cause != CAUSE_UNKNOWN)
		fprintf(out, " (%s not certain)", format_count(rank->unsure).text);
	fputs(rank->hitches > 1 ? ", worst: " : ": ", out);
	if (rank->function && strcmp(rank->function, rank->culprit) != 0) {
		print_text(out, rank->function);
		fputs(", ", out);
	}
	print_text(out, rank->culprit);
	fputc('\n', out);
}

static void print_ranking(FILE *out, const struct tally *tally)
{
	for (size_t i = 0; i < tally->ranking.count; i++) {
		fputc('\n', out);
		print_rank(out, tally, &tally->ranking.items[i]);
		print_advice(out, tally->ranking.items[i].advice);
	}
}

static void print_verdict(FILE *out, const struct analysis *analysis)
{
	const struct ktr_summary *summary = &analysis->summary;
	char *verdict, *aside;

	if (!analysis->swapchains.count && is_narrowed(analysis)) {
		fputs("No frames in this range of the trace.\n", out);
		return;
	}
	if (!analysis->swapchains.count) {
		fprintf(out, "No frames among the %s events of this trace.\n",
			format_count(summary->events).text);
		print_wrapped(out, 2, explain_no_frames(&summary->census).text);
		return;
	}
	verdict = headline_verdict(analysis);
	aside = headline_aside(analysis);
	fprintf(out, "%s.\n", verdict);
	if (aside)
		fprintf(out, "%s\n", aside);
	free(verdict);
	free(aside);
	print_ranking(out, &analysis->phases[PHASE_PLAY]);
	print_steps(out, analysis);
	for (size_t i = 0; i < analysis->triggers.count; i++) {
		fputs("\nThis snapshot was taken for\n", out);
		print_hitch(out, analysis, &analysis->triggers.items[i]);
	}
}

static void print_limits(FILE *out, const struct analysis *analysis)
{
	const char *limits = headline_limits(analysis);

	if (limits && analysis->frames) {
		fputc('\n', out);
		print_wrapped(out, 0, limits);
	}
	if (analysis->summary.lost)
		fprintf(out, "\n%s events were lost. What happened meanwhile counts as unknown.\n",
			format_count(analysis->summary.lost).text);
	if (analysis->skipped_frames)
		fprintf(out, "\nNot measured: %s frame%s across a pause or a loss of events.\n",
			format_count(analysis->skipped_frames).text,
			plural(analysis->skipped_frames, "s"));
}

static void print_where(FILE *out, const struct analysis *analysis, uint32_t swapchain)
{
	if (analysis->swapchains.count > 1)
		fprintf(out, " (swapchain %" PRIu32 ")", swapchain);
	fputs(".\n", out);
}

static void print_patterns(FILE *out, const struct analysis *analysis)
{
	if (analysis->rhythms.count)
		fputs("\nPatterns\n", out);
	for (size_t i = 0; i < MIN(analysis->rhythms.count, PATTERNS_SHOWN); i++) {
		const struct rhythm *rhythm = &analysis->rhythms.items[i];

		fprintf(out, "  %s hitches (%s) recur every %s: %s",
			format_count(rhythm->hitches).text, cause_label(rhythm->cause),
			format_duration(rhythm->period_ns).text,
			rhythm->cause == CAUSE_CPU_QUOTA ? "that is the quota's period" :
							   "look for a periodic job");
		print_where(out, analysis, rhythm->swapchain);
	}
}

static void print_part(FILE *out, const struct part *part)
{
	fprintf(out, "    %8.1f ms %3.0f%%  %-17s ", in_ms(part->ns), 100 * part->share,
		cause_label(part->cause));
	print_text(out, part->thread[0] ? part->thread : "thread");
	fputs(part->place[0] ? ", " : "", out);
	print_text(out, part->place);
	fputc('\n', out);
}

static void print_normal(FILE *out, const struct swapchain *swapchain)
{
	const char *separator = "    Normal frames are ";
	uint64_t total = 0;

	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		total += swapchain->cause_ns[cause];
	if (!total)
		return;
	print_wrapped(out, 4, swapchain->limit);
	for (int cause = 0; cause < CAUSE_COUNT; cause++) {
		if (percent(swapchain->cause_ns[cause], total) < 5)
			continue;
		fprintf(out, "%s%.0f%% %s", separator, percent(swapchain->cause_ns[cause], total),
			cause_label(cause));
		separator = ", ";
	}
	if (swapchain->gpu_busy_ns)
		fprintf(out, "; GPU busy %.0f%%", percent(swapchain->gpu_busy_ns, total));
	fputs(swapchain->part_count ? ". Their largest parts:\n" : ".\n", out);
	for (size_t i = 0; i < swapchain->part_count; i++)
		print_part(out, &swapchain->parts[i]);
}

static void print_swapchain(FILE *out, const struct analysis *analysis, size_t index)
{
	const struct swapchain *swapchain = &analysis->swapchains.items[index];
	const struct frame_stats *stats = &swapchain->stats;

	fputs("  ", out);
	if (analysis->swapchains.count > 1)
		fprintf(out, "swapchain %zu: ", index);
	print_text(out, swapchain->process[0] ? swapchain->process : "process");
	fprintf(out, " (%" PRIu32 "), %s%s, %s frame%s\n", swapchain->pid,
		swapchain->source == FRAME_SOURCE_OPENGL ? "OpenGL, " : "",
		swapchain->source == FRAME_SOURCE_MARKS ?
			"own marks" :
			present_mode_name(swapchain->present_mode),
		format_count(stats->frames).text, plural(stats->frames, "s"));
	fprintf(out, "    average %.1f ms   median %.1f   p99 %.1f   p99.9 %.1f   worst %.1f\n",
		in_ms(stats->average_ns), in_ms(stats->median_ns), in_ms(stats->p99_ns),
		in_ms(stats->p999_ns), in_ms(stats->max_ns));
	fprintf(out, "    average %.1f fps   1%% low %.1f   0.1%% low %.1f\n",
		fps(stats->average_ns), fps(stats->low1_ns), fps(stats->low01_ns));
	print_display(out, swapchain);
	print_normal(out, swapchain);
}

struct sized {
	uint64_t size;
	size_t index;
};

static int by_size(const void *left, const void *right)
{
	const struct sized *a = left, *b = right;

	return ORDER(b->size, a->size) ?: ORDER(a->index, b->index);
}

static void print_swapchains(FILE *out, const struct analysis *analysis)
{
	size_t count = analysis->swapchains.count;
	struct sized *order = xcalloc(count, sizeof(*order));

	for (size_t i = 0; i < count; i++)
		order[i] = (struct sized){ analysis->swapchains.items[i].stats.frames, i };
	qsort(order, count, sizeof(*order), by_size);
	fputs("\nFrames\n", out);
	for (size_t i = 0; i < MIN(count, SWAPCHAINS_SHOWN); i++)
		print_swapchain(out, analysis, order[i].index);
	if (count > SWAPCHAINS_SHOWN)
		fprintf(out, "  and %zu more swapchains, which --json lists\n",
			count - SWAPCHAINS_SHOWN);
	fputs("  A low is the frame rate over the slowest 1% or 0.1% of the frames.\n", out);
	free(order);
}

static void print_calls(FILE *out, const struct analysis *analysis)
{
	size_t shown = 0;

	for (size_t i = 0; i < analysis->calls.count && shown < CALLS_SHOWN; i++) {
		const struct call *call = &analysis->calls.items[i];

		if (call->waits)
			continue;
		if (!shown++)
			fprintf(out, "\nCostliest calls\n  %9s %11s %9s %9s\n", "total", "calls",
				"average", "longest");
		fprintf(out, "  %9s %11s %9s %9s  ", format_duration(call->total_ns).text,
			format_count(call->count).text,
			format_duration(call->total_ns / call->count).text,
			format_duration(call->max_ns).text);
		print_text(out, call->name);
		if (call->summed)
			fprintf(out, " (%s of them recorded as sums)",
				format_count(call->summed).text);
		fputc('\n', out);
	}
}

void report_text(FILE *out, const struct analysis *analysis, size_t top)
{
	print_verdict(out, analysis);
	print_limits(out, analysis);
	print_patterns(out, analysis);
	if (analysis->frames)
		print_swapchains(out, analysis);
	print_gpu_use(out, analysis);
	print_worst(out, analysis, top);
	print_calls(out, analysis);
	print_engine(out, analysis);
}
