// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/browser.h"
#include "cli.h"
#include "common/output.h"
#include "record/output/latest.h"
#include "common/traces.h"
#include "views/report/report.h"
#include "util/text.h"

struct report_options {
	struct analysis_options analysis;
	struct name_options names;
	bool json;
	const char *html;
	bool open;
	bool only_open; /* no other option was given */
	uint64_t top;
};

static uint64_t whole_number(const char *option)
{
	uint64_t value;

	if (!parse_u64(optarg, &value))
		usage_error("%s takes a whole number, not '%s'", option, optarg);
	return value;
}

static double number_from(const char *option, double least)
{
	char *end;
	double value = strtod(optarg, &end);

	if (end == optarg || *end || !(value >= least && value <= 1e6))
		usage_error("%s takes a number from %g to a million, not '%s'", option, least,
			    optarg);
	return value;
}

static void parse_options(int argc, char **argv, struct report_options *options)
{
	static const struct option known[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "html", required_argument, NULL, 'H' },
		{ "open", no_argument, NULL, 'O' },
		{ "frame", required_argument, NULL, 'f' },
		{ "top", required_argument, NULL, 't' },
		{ "ratio", required_argument, NULL, 'r' },
		{ "margin", required_argument, NULL, 'm' },
		{ "from", required_argument, NULL, 'b' },
		{ "to", required_argument, NULL, 'e' },
		NAME_OPTIONS,
		{},
	};
	int option;

	while ((option = next_option(argc, argv, "", known)) != -1) {
		options->only_open &= option == 'O';
		if (take_name_option(&options->names, option))
			continue;
		switch (option) {
		case 'j':
			options->json = true;
			break;
		case 'H':
			options->html = optarg;
			break;
		case 'O':
			options->open = true;
			break;
		case 'f':
			options->analysis.explain_frame = true;
			options->analysis.frame = whole_number("--frame");
			break;
		case 't':
			options->top = whole_number("--top");
			break;
		case 'b':
			options->analysis.from_ns = seconds_option("--from");
			break;
		case 'e':
			options->analysis.to_ns = seconds_option("--to");
			break;
		case 'r':
			options->analysis.rule.ratio = number_from("--ratio", 1);
			break;
		default:
			options->analysis.rule.margin_ns =
				(uint64_t)(number_from("--margin", 0) * NS_PER_MS) ?: 1;
		}
	}
	if (options->json && options->html)
		usage_error("--json and --html exclude each other");
	if (options->open && (options->json || (options->html && !strcmp(options->html, "-"))))
		usage_error("--open shows a page in a file, so it excludes %s",
			    options->json ? "--json" : "--html -");
	if (options->analysis.from_ns >= options->analysis.to_ns)
		usage_error("--to must be later than --from");
}

/* Turns the range, which was given in time since the trace began, into the trace's own times. */
static int place_range(struct analysis_options *options, struct ktr_reader *reader,
		       const char *path, struct error *error)
{
	const struct ktr_summary *summary = ktr_summary(reader);

	if (options->from_ns > summary->end_ns - summary->start_ns)
		return fail(error,
			    "cannot report on %s: it is only %s long; give an earlier --from", path,
			    format_duration(summary->end_ns - summary->start_ns).text);
	if (options->from_ns)
		options->from_ns += summary->start_ns;
	options->to_ns = add_capped(options->to_ns, summary->start_ns);
	return 0;
}

static int show(const struct report_options *options, const struct analysis *analysis,
		struct ktr_reader *reader, const char *path)
{
	if (options->analysis.explain_frame && !analysis->chosen.count) {
		notice("cannot explain frame %" PRIu64
		       ": it is not among the %s frames of %s; frame N ends at present N, and the first present ends none",
		       options->analysis.frame, format_count(analysis->frames).text, path);
		return EXIT_FAILURE;
	}
	if (options->html)
		return EXIT_SUCCESS;
	if (options->json)
		report_json(stdout, analysis);
	else if (options->analysis.explain_frame)
		report_frames_text(stdout, analysis, reader);
	else
		report_text(stdout, analysis, options->top);
	return EXIT_SUCCESS;
}

static int report(struct report_options *options, struct traces *traces, struct ktr_reader *reader)
{
	const char *path = traces->name;
	struct analysis *analysis;
	struct error error;
	FILE *page = NULL;
	int status;

	if (place_range(&options->analysis, reader, path, &error) ||
	    (options->html && !(page = output_open(options->html, traces->paths.items, &error))))
		return failure(&error);
	analysis = page ? report_html(page, reader, &options->analysis, basename(path)) :
			  analyse(reader, &options->analysis);
	warn_if_partial(reader, path);
	status = traces_check(traces, &error) ? failure(&error) :
						show(options, analysis, reader, path);
	if (page && status)
		output_discard(page);
	else if (page && output_commit(page, &error))
		status = failure(&error);
	analysis_free(analysis);
	return status;
}

static int open_and_report(struct report_options *options, struct traces *traces)
{
	struct error error;
	struct ktr_reader *reader = traces_open(traces, &options->names, &error);
	int status = reader ? report(options, traces, reader) : failure(&error);

	ktr_close(reader);
	if (!status && options->open && show_in_browser(options->html, &error))
		return failure(&error);
	return status;
}

static int run(int argc, char **argv)
{
	struct report_options options = { .top = 10,
					  .only_open = true,
					  .analysis.to_ns = UINT64_MAX };
	struct traces traces = { 0 };
	char *own_page = NULL;
	struct error error;
	int status;

	parse_options(argc, argv, &options);
	if (options.open && !options.html) {
		options.html = own_page = state_file("report.html", true);
		if (!own_page)
			usage_error(
				"--open has nowhere to put the page, as you have no home folder; add --html OUT");
	}
	status = traces_find(&traces, argv + optind, &error);
	if (traces.page && options.open && options.only_open) {
		status = show_in_browser(traces.page, &error) ? failure(&error) : EXIT_SUCCESS;
	} else if (status) {
		status = failure(&error);
	} else {
		if (optind == argc)
			notice("reporting on %s", traces.name);
		if (traces.page)
			notice("snapshots hold only parts of a session; all of it is in %s",
			       traces.page);
		status = open_and_report(&options, &traces);
	}
	traces_free(&traces);
	free(own_page);
	return status;
}

const struct command report_command = {
	.name = "report",
	.summary = "say why each late frame was late",
	.usage = "[--json | --html OUT] [--open] [--frame N] [OPTION]... [FILE... | FOLDER]",
	.help = "Ranks the causes of late frames by the time that they lost, then gives frame\n"
		"statistics, the worst hitches with their wait chains, and the costliest calls.\n"
		"Snapshots of one recording are read as one, with each frame counted once. A FOLDER\n"
		"stands for the latest recording in it, and no FILE for the latest that you made.\n"
		"\n"
		"  --json       everything, as one JSON object\n"
		"  --html OUT   one self-contained page, to attach to a bug report\n"
		"  --open       show the page in a browser. By itself, after a flight recording, it\n"
		"               shows the page for the whole session\n"
		"  --frame N    explain this frame, late or not, with its critical path\n"
		"  --top N      show the N worst hitches (10)\n"
		"  --from S     leave out the frames before this many seconds into the trace\n"
		"  --to S       and those after this many\n"
		"  --ratio R    a fixed rule, in place of the run's own jitter: a hitch takes R\n"
		"               times the median of the normal frames around it (2)\n"
		"  --margin MS  likewise: and at least MS milliseconds more (4)\n" NAME_HELP,
	.run = run,
};
