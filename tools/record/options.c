// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "capture/groups.h"
#include "record.h"
#include "util/alloc.h"
#include "util/text.h"

enum {
	REQUIRE_KERNEL = 256,
	NO_KERNEL,
	LANE_SIZE,
	CLOCK
};

static const struct option long_options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "events", required_argument, NULL, 'e' },
	{ "force", no_argument, NULL, 'f' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "require-kernel", no_argument, NULL, REQUIRE_KERNEL },
	{ "no-kernel", no_argument, NULL, NO_KERNEL },
	{ "lane-size", required_argument, NULL, LANE_SIZE },
	{ "clock", required_argument, NULL, CLOCK },
	{},
};

static uint32_t parse_lane_size(const char *text)
{
	uint64_t size;

	if (!parse_size(text, &size) || size < KATRA_LANE_MIN || size > KATRA_LANE_MAX ||
	    !powerof2(size))
		usage_error("--lane-size takes a power of two from 4K to 64M, not '%s'", text);
	return size;
}

static enum katra_clock parse_clock(const char *text)
{
	if (!strcmp(text, "monotonic"))
		return KATRA_CLOCK_MONOTONIC;
	if (strcmp(text, "counter") != 0)
		usage_error("--clock takes counter or monotonic, not '%s'", text);
	return KATRA_CLOCK_COUNTER;
}

static void use_kernel(struct record_options *options, enum kernel_use use)
{
	if (options->kernel != KERNEL_IF_THERE && options->kernel != use)
		usage_error("--require-kernel and --no-kernel contradict each other");
	options->kernel = use;
}

static void take_option(struct record_options *options, int option)
{
	struct error error;

	switch (option) {
	case 'o':
		if (!*optarg || !strcmp(optarg, "-"))
			usage_error(
				"-o takes the name of a file; the standard output is the command's");
		options->path = optarg;
		break;
	case 'e':
		if (groups_parse(optarg, &options->session.groups, &error))
			usage_error("%s", error.text);
		break;
	case 'f':
		options->replace = true;
		break;
	case 'q':
		options->quiet = true;
		break;
	case REQUIRE_KERNEL:
		use_kernel(options, KERNEL_REQUIRED);
		break;
	case NO_KERNEL:
		use_kernel(options, KERNEL_UNUSED);
		break;
	case LANE_SIZE:
		options->session.lane_size = parse_lane_size(optarg);
		break;
	case CLOCK:
		options->session.clock = parse_clock(optarg);
		break;
	}
}

static char *default_path(const char *program)
{
	time_t now = time(NULL);
	char date[32] = "";
	struct tm local;

	if (localtime_r(&now, &local))
		strftime(date, sizeof(date), "%Y%m%d-%H%M%S", &local);
	return xasprintf("%s-%s.ktr", basename(program), date);
}

static int run(int argc, char **argv)
{
	struct record_options options = {
		.session = { .groups = GROUPS_DEFAULT, .clock = best_clock() },
	};
	char *path = NULL;
	int option, status;

	while ((option = next_option(argc, argv, "+o:e:fq", long_options)) != -1)
		take_option(&options, option);
	if (optind == argc)
		usage_error("no command was given; put it after --, as in: katra record -- vkcube");
	options.argv = argv + optind;
	if (!options.path)
		options.path = path = default_path(options.argv[0]);
	status = record(&options);
	free(path);
	return status;
}

const struct command record_command = {
	.name = "record",
	.summary = "run a program and record it",
	.usage = "[-o FILE] [--events +a,-b] [OPTIONS] -- COMMAND...",
	.help = "Runs COMMAND, records it and its children until it exits, and exits with its status.\n"
		"\n"
		"  -o, --output FILE   the trace; by default COMMAND-DATE-TIME.ktr. An earlier trace of\n"
		"                      that name is kept, as NAME.1.ktr\n"
		"  -f, --force         replace the earlier trace instead\n"
		"  -e, --events LIST   add (+) and remove (-) groups of events, or name all that you want\n"
		"                        on:  app sched fault block reclaim io_uring vulkan gpu file sync wine\n"
		"                        off: commands alloc syscall minor_fault d3d12\n"
		"  -q, --quiet         no live line and no summary\n"
		"  --require-kernel    fail if the module cannot be used\n"
		"  --no-kernel         do not use the module: the program's own events only\n"
		"  --lane-size SIZE    buffer for each CPU, a power of two from 4K to 64M\n"
		"  --clock CLOCK       counter or monotonic; by default the counter where the kernel trusts it\n",
	.run = run,
};
