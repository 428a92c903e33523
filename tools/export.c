// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "common/names.h"
#include "views/export/export.h"
#include "common/output.h"
#include "record/output/destination.h"
#include "common/suffix.h"
#include "util/text.h"

/*
 * More events than this can take over 300 MB in Perfetto's format. Smaller exports stay plain,
 * which any protobuf decoder reads.
 */
#define PLAIN_EVENTS_MAX 4000000

struct request {
	const char *path, *format, *output;
	struct name_options names;
	bool waits;
	bool has_range;
	struct time_range range; /* since the trace began */
	bool compression_chosen, compress;
};

/* The format of that name, spelt as we spell it, or NULL. */
static const char *format_named(const char *name)
{
	static const char *const formats[] = { "perfetto", "json", "csv", "folded" };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!strcasecmp(name, formats[i]))
			return formats[i];
	return NULL;
}

static const char *format_for(const char *output)
{
	const char *suffix = suffix_of(output), *hint = "";

	if (format_named(suffix))
		return format_named(suffix);
	/* output_open() will refuse it, and with a better reason. */
	if (!strcasecmp(suffix, "ktr") && is_trace(output))
		return "perfetto";
	if (!strcasecmp(suffix, "pftrace") || !strcasecmp(suffix, "perfetto-trace") ||
	    !(suffix_names_format(suffix) || !strcasecmp(suffix, "txt")))
		return "perfetto";
	if (!strncasecmp(suffix, "htm", strlen("htm")))
		hint = "; katra report --html makes a page";
	else if (!strcasecmp(suffix, "ktr"))
		hint = "; katra cut makes a trace";
	usage_error("katra export writes no .%s files%s; end the name in .pftrace, .json, .csv or "
		    ".folded, or choose one of those formats with -f",
		    suffix, hint);
}

static bool is_format(const struct request *request, const char *format)
{
	return !strcmp(request->format, format);
}

static void parse_options(int argc, char **argv, struct request *request)
{
	static const struct option options[] = {
		{ "format", required_argument, NULL, 'f' },
		{ "output", required_argument, NULL, 'o' },
		{ "from", required_argument, NULL, 'b' },
		{ "to", required_argument, NULL, 'e' },
		{ "compress", no_argument, NULL, 'z' },
		{ "plain", no_argument, NULL, 'p' },
		{ "waits", no_argument, NULL, 'w' },
		NAME_OPTIONS,
		{},
	};
	const char *format = NULL;
	int option;

	while ((option = next_option(argc, argv, "f:o:", options)) != -1) {
		request->has_range |= option == 'b' || option == 'e';
		request->compression_chosen |= option == 'z' || option == 'p';
		request->waits |= option == 'w';
		take_name_option(&request->names, option);
		if (option == 'f')
			format = optarg;
		else if (option == 'o')
			request->output = optarg;
		else if (option == 'b')
			request->range.from = seconds_option("--from");
		else if (option == 'e')
			request->range.to = seconds_option("--to");
		else if (option == 'z' || option == 'p')
			request->compress = option == 'z';
	}
	request->path = input_path(only_operand(argc, argv, "trace"));
	if (format && !format_named(format))
		usage_error("'%s' is not a format; use perfetto, json, csv or folded", format);
	if (!request->output)
		usage_error("no output was given; name a file with -o, or - for stdout");
	request->format = format ? format_named(format) : format_for(request->output);
	if (request->waits && !is_format(request, "folded"))
		usage_error("--waits is only for -f folded");
	if (request->compression_chosen && !is_format(request, "perfetto"))
		usage_error("--compress and --plain are only for -f perfetto");
	if (request->has_range && !is_format(request, "perfetto") && !is_format(request, "json"))
		usage_error(
			"--from and --to are only for -f perfetto or json; use katra cut first");
	if (request->range.from >= request->range.to)
		usage_error("--to must be later than --from");
}

static void warn_of_size(const struct export_outcome *outcome, uint64_t start_ns)
{
	uint64_t from_us = (outcome->smaller.from - start_ns) / NS_PER_US;
	uint64_t to_us = (outcome->smaller.to - start_ns) / NS_PER_US + 1;

	notice("the export holds %s of packets, and Perfetto's viewer may run out of memory above %s",
	       format_bytes(outcome->bytes).text, format_bytes(EXPORT_VIEWER_LIMIT).text);
	notice("for a part %s, add --from %.6f --to %.6f",
	       outcome->around_hitch ? "around the worst hitch" : "from its start", from_us / 1e6,
	       to_us / 1e6);
	notice("to see it whole, run Perfetto's trace_processor --httpd on it, and then open the viewer");
}

static int write_tracks(FILE *out, struct ktr_reader *reader, const struct request *request,
			struct error *error)
{
	const struct ktr_summary *summary = ktr_summary(reader);
	const struct time_range range = { add_capped(summary->start_ns, request->range.from),
					  add_capped(summary->start_ns, request->range.to) };
	const struct export_options options = {
		.format = is_format(request, "json") ? VIEWER_JSON : VIEWER_PERFETTO,
		.compress = request->compression_chosen ? request->compress :
							  summary->events > PLAIN_EVENTS_MAX,
		.range = request->has_range ? &range : NULL,
	};
	struct export_outcome outcome;

	if (export_tracks(out, reader, &options, &outcome, error)) {
		output_discard(out);
		return -1;
	}
	if (output_commit(out, error))
		return -1;
	if (options.format == VIEWER_PERFETTO && options.compress && !request->compression_chosen)
		notice("the packets are compressed, as the trace is large; a reader other than Perfetto may need --plain");
	if (outcome.bytes > EXPORT_VIEWER_LIMIT)
		warn_of_size(&outcome, summary->start_ns);
	return 0;
}

static int write_export(struct ktr_reader *reader, const struct request *request,
			struct error *error)
{
	uint64_t length = excess(ktr_summary(reader)->end_ns, ktr_summary(reader)->start_ns);
	const char *path = request->path;
	FILE *out;

	if (request->range.from > length)
		return fail(error, "cannot export %s: it is only %s long; give an earlier --from",
			    path, format_duration(length).text);
	out = output_open(request->output, (const char *[]){ path, NULL }, error);
	if (!out)
		return -1;
	if (is_format(request, "csv")) {
		if (!export_csv(out, reader))
			notice("%s has no frames, so the table has no rows", path);
	} else if (is_format(request, "folded")) {
		if (!export_folded(out, reader,
				   request->waits ? KATRA_KIND_WAIT_STACK :
						    KATRA_KIND_STACK_SAMPLE))
			notice("%s has no %s, so the output is empty", path,
			       request->waits ? "stacks of waits" : "stack samples");
	} else {
		return write_tracks(out, reader, request, error);
	}
	return output_commit(out, error);
}

static int run(int argc, char **argv)
{
	struct request request = { .range.to = UINT64_MAX };
	struct ktr_reader *reader;
	struct error error;
	int result;

	parse_options(argc, argv, &request);
	reader = open_with_names(request.path, &request.names, &error);
	if (!reader)
		return failure(&error);
	result = write_export(reader, &request, &error);
	warn_if_partial(reader, request.path);
	ktr_close(reader);
	return result ? failure(&error) : EXIT_SUCCESS;
}

const struct command export_command = {
	.name = "export",
	.summary = "convert a trace for Perfetto, Catapult, a spreadsheet or a flame graph",
	.usage = "[-f perfetto|json|csv|folded] [OPTION]... -o OUT FILE",
	.help = "Converts a trace for other viewers.\n\n"
		"  -f, --format FORMAT  perfetto: protobuf, for ui.perfetto.dev\n"
		"                       json: Catapult's format, for chrome://tracing\n"
		"                       csv: a row per frame, with PresentMon's column names\n"
		"                       folded: stacks and their CPU time in us, for flame graphs\n"
		"                       By default OUT's suffix decides, and else it is perfetto.\n"
		"                       The suffix of another format, such as .xlsx, is refused.\n"
		"  -o, --output OUT     the file to write; - is stdout\n"
		"  --from S, --to S     only this range, in seconds since the trace began; for\n"
		"                       perfetto and json\n"
		"  --compress           compress Perfetto's packets, as is done for a trace of more\n"
		"                       than 4 million events\n"
		"  --plain              never compress them\n"
		"  --waits              fold the stacks of long waits instead, with their lengths\n" NAME_HELP,
	.run = run,
};
