// SPDX-License-Identifier: MIT
#include "views/diff/diff.h"
#include "views/report/report.h"
#include "util/json.h"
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

static void put_figure(struct json_writer *json, const char *key, bool known, double value)
{
	if (known)
		json_put_number(json, key, "%.12g", value);
	else
		json_put_null(json, key);
}

static void put_run(struct json_writer *json, const char *key, const struct diff_run *run)
{
	json_begin_object(json, key);
	json_put_text(json, "path", run->path);
	json_put_text(json, "process", run->process);
	JSON_PUT_MEMBER(json, &run->stats, frames);
	JSON_PUT_MEMBER(json, &run->stats, total_ns);
	JSON_PUT_MEMBER(json, run, other_frames);
	JSON_PUT_MEMBER(json, run, lost_events);
	json_put_bool(json, "scheduler", run->scheduler);
	json_begin_object(json, "causes");
	for (int cause = 0; cause < CAUSE_COUNT; cause++) {
		json_begin_object(json, cause_name(cause));
		put_figure(json, "hitches_per_minute", true, run->causes[cause].hitches);
		json_put_number(json, "lost_ns_per_minute", "%.0f", run->causes[cause].lost_ns);
		json_put_number(json, "frame_ns", "%.0f", run->causes[cause].frame_ns);
		json_end_object(json);
	}
	json_end_object(json);
	json_end_object(json);
}

static void put_metric(struct json_writer *json, const struct diff *diff, enum metric metric)
{
	const struct diff_threshold *threshold = &diff->thresholds[metric];
	double a = diff->a.metrics[metric], b = diff->b.metrics[metric];

	json_begin_object(json, metric_name(metric));
	put_figure(json, "a", true, a);
	put_figure(json, "b", true, b);
	put_figure(json, "change_percent", a > 0 || b <= 0, a > 0 ? 100 * (b - a) / a : 0);
	put_figure(json, "threshold_percent", threshold->set, threshold->percent);
	json_put_bool(json, "over", diff_is_over(diff, metric));
	json_end_object(json);
}

void diff_json(FILE *out, const struct diff *diff)
{
	struct json_writer json;

	json_begin_document(&json, out, JSON_SPACED);
	json_put_bool(&json, "over", diff_any_over(diff));
	json_begin_object(&json, "metrics");
	for (int metric = 0; metric < METRIC_COUNT; metric++)
		put_metric(&json, diff, metric);
	json_end_object(&json);
	put_run(&json, "a", &diff->a);
	put_run(&json, "b", &diff->b);
	json_end_document(&json);
}
