// SPDX-License-Identifier: MIT
#include <inttypes.h>

#include "views/diff/diff.h"
#include "views/report/report.h"
#include "util/text.h"

static const char *const labels[METRIC_COUNT] = {
	"average", "median",	       "p99",		"p99.9", "slowest 1%", "slowest 0.1%",
	"worst",   "hitches a minute", "lost a minute",
};

static void print_run(FILE *out, char letter, const struct diff_run *run)
{
	fprintf(out, "%c: ", letter);
	print_text(out, run->path);
	fprintf(out, ", %s frame%s of ", format_count(run->stats.frames).text,
		plural(run->stats.frames, "s"));
	print_text(out, run->process[0] ? run->process : "a process");
	fprintf(out, " in %s", format_duration(run->stats.total_ns).text);
	if (run->other_frames)
		fprintf(out, "; %s of other processes are left out",
			format_count(run->other_frames).text);
	if (run->lost_events)
		fprintf(out, "; %s events were lost", format_count(run->lost_events).text);
	fputc('\n', out);
}

static void print_metric(FILE *out, const struct diff *diff, enum metric metric)
{
	double a = diff->a.metrics[metric], b = diff->b.metrics[metric];
	double scale = metric == METRIC_HITCHES ? 1 : NS_PER_MS;
	const char *unit = metric == METRIC_HITCHES ? "" : "ms";

	fprintf(out, "  %-17s %9.2f %-2s %9.2f %-2s", labels[metric], a / scale, unit, b / scale,
		unit);
	if (a > 0)
		fprintf(out, " %+8.1f%%", 100 * (b - a) / a);
	else
		fprintf(out, " %9s", b > 0 ? "new" : "none");
	if (diff_is_over(diff, metric))
		fprintf(out, "   over %g%%", diff->thresholds[metric].percent);
	fputc('\n', out);
}

struct change {
	enum cause cause;
	double a, b;
};

static int by_growth(const void *left, const void *right)
{
	const struct change *x = left, *y = right;

	return ORDER(y->b - y->a, x->b - x->a) ?: ORDER(x->cause, y->cause);
}

static void print_causes(FILE *out, const struct diff *diff, bool of_hitches)
{
	struct change changes[CAUSE_COUNT];
	size_t count = 0;

	for (int cause = 0; cause < CAUSE_COUNT; cause++) {
		const struct diff_cause *a = &diff->a.causes[cause], *b = &diff->b.causes[cause];

		changes[count] =
			(struct change){ cause, (of_hitches ? a->lost_ns : a->frame_ns) / NS_PER_MS,
					 (of_hitches ? b->lost_ns : b->frame_ns) / NS_PER_MS };
		count += MAX(changes[count].a, changes[count].b) >= 0.005;
	}
	qsort(changes, count, sizeof(*changes), by_growth);
	if (count && of_hitches)
		fprintf(out, "\n%-19s %9s %12s %12s %18s\n", "Lost a minute", "A", "B", "change",
			"hitches a minute");
	else if (count)
		fprintf(out, "\n%-19s %9s %12s %12s\n", "The average frame", "A", "B", "change");
	for (const struct change *at = changes; at < changes + count; at++) {
		fprintf(out, "  %-17s %9.2f ms %9.2f ms %+9.2f ms", cause_label(at->cause), at->a,
			at->b, at->b - at->a);
		if (of_hitches)
			fprintf(out, " %7.1f to %.1f", diff->a.causes[at->cause].hitches,
				diff->b.causes[at->cause].hitches);
		fputc('\n', out);
	}
}

static void print_verdict(FILE *out, const struct diff *diff)
{
	bool any_set = false, any_over = false;

	for (int metric = 0; metric < METRIC_COUNT; metric++) {
		any_set |= diff->thresholds[metric].set;
		if (!diff_is_over(diff, metric))
			continue;
		fprintf(out, "%s%s",
			any_over ? ", " : "\nB is over the threshold in: ", labels[metric]);
		any_over = true;
	}
	if (any_set)
		fputs(any_over ? ".\n" : "\nB is within the threshold.\n", out);
}

void diff_text(FILE *out, const struct diff *diff)
{
	print_run(out, 'A', &diff->a);
	print_run(out, 'B', &diff->b);
	if (diff->a.scheduler != diff->b.scheduler)
		fprintf(out, "Only %c has kernel data, so their causes cannot be compared.\n",
			diff->a.scheduler ? 'A' : 'B');
	fprintf(out, "\n%-19s %9s %12s %12s\n", "Frame times", "A", "B", "change");
	for (int metric = 0; metric < METRIC_COUNT; metric++)
		print_metric(out, diff, metric);
	print_causes(out, diff, true);
	print_causes(out, diff, false);
	print_verdict(out, diff);
}

static void put_run(FILE *out, const struct diff_run *run)
{
	fputs("{\"path\": ", out);
	print_json_string(out, run->path);
	fputs(", \"process\": ", out);
	print_json_string(out, run->process);
	fprintf(out,
		", \"frames\": %" PRIu64 ", \"total_ns\": %" PRIu64 ", \"other_frames\": %" PRIu64
		", \"lost_events\": %" PRIu64 ", \"scheduler\": %s, \"causes\": {",
		run->stats.frames, run->stats.total_ns, run->other_frames, run->lost_events,
		run->scheduler ? "true" : "false");
	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		fprintf(out,
			"%s\"%s\": {\"hitches_per_minute\": %.12g, \"lost_ns_per_minute\": %.0f, \"frame_ns\": %.0f}",
			cause ? ", " : "", cause_name(cause), run->causes[cause].hitches,
			run->causes[cause].lost_ns, run->causes[cause].frame_ns);
	fputs("}}", out);
}

static void put_optional(FILE *out, const char *key, bool known, double value)
{
	fprintf(out, ", \"%s\": ", key);
	if (known)
		fprintf(out, "%.12g", value);
	else
		fputs("null", out);
}

void diff_json(FILE *out, const struct diff *diff)
{
	fprintf(out, "{\"over\": %s, \"metrics\": {", diff_any_over(diff) ? "true" : "false");
	for (int metric = 0; metric < METRIC_COUNT; metric++) {
		double a = diff->a.metrics[metric], b = diff->b.metrics[metric];

		fprintf(out, "%s\"%s\": {\"a\": %.12g, \"b\": %.12g", metric ? ", " : "",
			metric_name(metric), a, b);
		put_optional(out, "change_percent", a > 0 || b <= 0, a > 0 ? 100 * (b - a) / a : 0);
		put_optional(out, "threshold_percent", diff->thresholds[metric].set,
			     diff->thresholds[metric].percent);
		fprintf(out, ", \"over\": %s}", diff_is_over(diff, metric) ? "true" : "false");
	}
	fputs("}, \"a\": ", out);
	put_run(out, &diff->a);
	fputs(", \"b\": ", out);
	put_run(out, &diff->b);
	fputs("}\n", out);
}
