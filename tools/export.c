// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "names.h"
#include "views/export/export.h"
#include "output.h"
#include "record/output/destination.h"
#include "suffix.h"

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

static int write_export(struct ktr_reader *reader, const char *path, const char *format, bool waits,
			const char *output, struct error *error)
{
	FILE *out = output_open(output, (const char *[]){ path, NULL }, error);

	if (!out)
		return -1;
	if (!strcmp(format, "csv")) {
		if (!export_csv(out, reader))
			notice("%s has no frames, so the table has no rows", path);
	} else if (!strcmp(format, "folded")) {
		if (!export_folded(out, reader,
				   waits ? KATRA_KIND_WAIT_STACK : KATRA_KIND_STACK_SAMPLE))
			notice("%s has no %s, so the output is empty", path,
			       waits ? "stacks of waits" : "stack samples");
	} else if (export_tracks(out, reader,
				 strcmp(format, "json") != 0 ? VIEWER_PERFETTO : VIEWER_JSON,
				 error)) {
		output_discard(out);
		return -1;
	}
	return output_commit(out, error);
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "format", required_argument, NULL, 'f' },
		{ "output", required_argument, NULL, 'o' },
		{ "waits", no_argument, NULL, 'w' },
		NAME_OPTIONS,
		{},
	};
	const char *format = NULL, *output = NULL, *path;
	struct name_options names = { 0 };
	struct ktr_reader *reader;
	struct error error;
	bool waits = false;
	int option, result;

	while ((option = next_option(argc, argv, "f:o:", options)) != -1) {
		if (option == 'w')
			waits = true;
		else if (!take_name_option(&names, option))
			*(option == 'f' ? &format : &output) = optarg;
	}
	path = input_path(only_operand(argc, argv, "trace"));
	if (format && !format_named(format))
		usage_error("'%s' is not a format; use perfetto, json, csv or folded", format);
	if (!output)
		usage_error("no output was given; name a file with -o, or - for stdout");
	format = format ? format_named(format) : format_for(output);
	if (waits && strcmp(format, "folded") != 0)
		usage_error("--waits is only for -f folded");
	reader = open_with_names(path, &names, &error);
	if (!reader)
		return failure(&error);
	result = write_export(reader, path, format, waits, output, &error);
	warn_if_partial(reader, path);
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
		"  --waits              fold the stacks of long waits instead, with their lengths\n" NAME_HELP,
	.run = run,
};
