// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "views/export/export.h"
#include "output.h"

static const char *format_for(const char *output)
{
	const char *suffix = strrchr(output, '.');

	return suffix && (!strcmp(suffix, ".json") || !strcmp(suffix, ".csv")) ? suffix + 1 :
										 "perfetto";
}

static int write_export(struct ktr_reader *reader, const char *path, const char *format,
			const char *output, struct error *error)
{
	FILE *out = output_open(output, (const char *[]){ path, NULL }, error);

	if (!out)
		return -1;
	if (!strcmp(format, "csv")) {
		if (!export_csv(out, reader))
			notice("%s has no frames, so the table has no rows", path);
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
		{},
	};
	const char *format = NULL, *output = NULL, *path;
	struct ktr_reader *reader;
	struct error error;
	int option, result;

	while ((option = next_option(argc, argv, "f:o:", options)) != -1)
		*(option == 'f' ? &format : &output) = optarg;
	path = only_operand(argc, argv, "trace");
	if (format && strcmp(format, "perfetto") != 0 && strcmp(format, "json") != 0 &&
	    strcmp(format, "csv") != 0)
		usage_error("'%s' is not a format; use perfetto, json or csv", format);
	if (!output)
		usage_error("no output was given; name a file with -o, or - for stdout");
	reader = ktr_open(path, &error);
	if (!reader)
		return failure(&error);
	result = write_export(reader, path, format ?: format_for(output), output, &error);
	warn_if_partial(reader, path);
	ktr_close(reader);
	return result ? failure(&error) : EXIT_SUCCESS;
}

const struct command export_command = {
	.name = "export",
	.summary = "convert a trace for Perfetto, Catapult or a spreadsheet",
	.usage = "[-f perfetto|json|csv] -o OUT FILE",
	.help = "Converts a trace for other viewers.\n\n"
		"  -f, --format FORMAT  perfetto: protobuf, for ui.perfetto.dev\n"
		"                       json: Catapult's format, for chrome://tracing\n"
		"                       csv: a row per frame, with PresentMon's column names\n"
		"                       By default OUT's suffix decides, and else it is perfetto.\n"
		"  -o, --output OUT     the file to write; - is stdout\n",
	.run = run,
};
