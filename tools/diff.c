// SPDX-License-Identifier: MIT
#include "views/diff/diff.h"

#include <string.h>

#include "cli.h"
#include "common/names.h"

static enum metric metric_named(const char *text, size_t length)
{
	for (int metric = 0; metric < METRIC_COUNT; metric++)
		if (strlen(metric_name(metric)) == length &&
		    !strncmp(metric_name(metric), text, length))
			return metric;
	usage_error(
		"'%.*s' is not a metric; use average, median, p99, p999, low1, low01, worst, hitches or lost",
		(int)length, text);
}

static void add_threshold(struct diff *diff, const char *text)
{
	static const enum metric usual[] = { METRIC_AVERAGE, METRIC_P99, METRIC_LOW1 };
	const char *equals = strchr(text, '='), *number = equals ? equals + 1 : text;
	char *end;
	struct diff_threshold threshold = { true, strtod(number, &end) };

	if (end == number || end[*end == '%'] ||
	    !(threshold.percent >= 0 && threshold.percent <= 1e9))
		usage_error("--threshold takes a percentage such as 10 or p99=10, not '%s'", text);
	if (equals)
		diff->thresholds[metric_named(text, equals - text)] = threshold;
	for (size_t i = 0; !equals && i < ARRAY_SIZE(usual); i++)
		diff->thresholds[usual[i]] = threshold;
}

static int measure(const char *path, const struct name_options *names, struct diff_run *measured,
		   struct error *error)
{
	struct ktr_reader *reader = open_with_names(path, names, error);
	int result;

	if (!reader)
		return -1;
	result = diff_measure(reader, path, measured, error);
	warn_if_partial(reader, path);
	ktr_close(reader);
	return result;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "threshold", required_argument, NULL, 't' },
		NAME_OPTIONS,
		{},
	};
	struct name_options names = { 0 };
	struct diff diff = { 0 };
	struct error error;
	bool json = false;
	int option;

	while ((option = next_option(argc, argv, "", options)) != -1) {
		if (option == 'j')
			json = true;
		else if (!take_name_option(&names, option))
			add_threshold(&diff, optarg);
	}
	if (argc - optind != 2)
		usage_error("two traces are needed: the baseline, and the one to compare with it");
	input_check_pair(argv[optind], argv[optind + 1]);
	if (measure(input_path(argv[optind]), &names, &diff.a, &error) ||
	    measure(input_path(argv[optind + 1]), &names, &diff.b, &error))
		return failure(&error);
	diff_compare(&diff);
	(json ? diff_json : diff_text)(stdout, &diff);
	return diff_any_over(&diff) ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "compare frame times and causes between two runs",
	.usage = "[--json] [--threshold [METRIC=]PERCENT]... [OPTION]... A B",
	.help = "Shows what changed from the trace A to the trace B. Hitches count by the minute,\n"
		"so the runs may differ in length.\n"
		"\n"
		"  --json                      everything, as one JSON object\n"
		"  --threshold PERCENT         exit with 1 if B's average, p99 or low1 is more than\n"
		"                              PERCENT above A's\n"
		"  --threshold METRIC=PERCENT  the same for one of: average, median, p99, p999,\n"
		"                              low1, low01 (mean of the slowest 1% or 0.1%), worst,\n"
		"                              hitches, lost (their number and time a minute)\n" NAME_HELP
		"\n"
		"Exit status: 0 fine, 1 over a threshold or a failure, 2 wrong usage.\n",
	.run = run,
};
