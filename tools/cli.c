// SPDX-License-Identifier: MIT
#include "cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trace/reader.h"
#include "util/text.h"

const struct command *command;

static PRINTF_LIKE(1, 0) void vnotice(const char *format, va_list args)
{
	char text[2048];

	vsnprintf(text, sizeof(text), format, args);
	fputs("katra: ", stderr);
	print_text(stderr, text);
	fputc('\n', stderr);
}

void notice(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vnotice(format, args);
	va_end(args);
}

void usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vnotice(format, args);
	va_end(args);
	fprintf(stderr, "usage: katra %s %s\n", command->name, command->usage);
	exit(EXIT_USAGE);
}

uint64_t seconds_option(const char *option)
{
	char *end;
	double value = strtod(optarg, &end);

	if (end == optarg || end[*end == 's'] || !(value >= 0 && value <= 1e9))
		usage_error("%s takes seconds since the trace began, such as 12.5, not '%s'",
			    option, optarg);
	return (uint64_t)(value * NS_PER_S + 0.5);
}

int failure(const struct error *error)
{
	notice("%s", error->text);
	return EXIT_FAILURE;
}

int next_option(int argc, char **argv, const char *letters, const struct option *options)
{
	bool in_order = letters[0] == '+';
	char spec[64];
	int option;

	snprintf(spec, sizeof(spec), "%s:%s", in_order ? "+" : "", letters + in_order);
	opterr = 0;
	option = getopt_long(argc, argv, spec, options, NULL);
	if (option == ':')
		usage_error("%s needs a value", argv[optind - 1]);
	if (option != '?')
		return option;
	if (!strcmp(argv[optind - 1], "--help") || !strcmp(argv[optind - 1], "-h")) {
		printf("usage: katra %s %s\n\n%s", command->name, command->usage, command->help);
		exit(EXIT_SUCCESS);
	}
	if (optopt && strncmp(argv[optind - 1], "--", 2) != 0)
		usage_error("unknown option -%c; see katra %s --help", optopt, command->name);
	usage_error("unknown option %s; see katra %s --help", argv[optind - 1], command->name);
}

const char *only_operand(int argc, char **argv, const char *what)
{
	if (optind >= argc)
		usage_error("no %s was given", what);
	if (optind + 1 < argc)
		usage_error("one %s is expected, but '%s' follows it", what, argv[optind + 1]);
	return argv[optind];
}

bool json_option(int argc, char **argv)
{
	static const struct option options[] = { { "json", no_argument, NULL, 'j' }, {} };
	bool json = false;

	while (next_option(argc, argv, "", options) != -1)
		json = true;
	return json;
}

void warn_if_partial(const struct ktr_reader *reader, const char *path)
{
	const struct ktr_summary *summary = ktr_summary(reader);

	if (!summary->complete)
		notice("%s is incomplete: it is still being written, or its end is missing", path);
	if (summary->damaged_chunks)
		notice("%s is damaged: the events of %s of its chunks count as lost", path,
		       format_count(summary->damaged_chunks).text);
}
