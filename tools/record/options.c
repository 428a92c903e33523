// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "record/session/groups.h"
#include "../common/steam.h"
#include "record.h"
#include "util/alloc.h"
#include "util/text.h"

#define FLIGHT_MEMORY_DEFAULT (256ULL << 20)
#define SNAPSHOTS_SIZE_DEFAULT (1ULL << 30)
#define SIZE_LEAST 4096

enum {
	REQUIRE_KERNEL = 256,
	NO_KERNEL,
	SOURCE,
	LANE_SIZE,
	CLOCK,
	FLIGHT,
	FLIGHT_MEMORY,
	ON_HITCH,
	DURATION,
	MAX_SIZE,
	FOLLOW,
	LIVE,
	NO_PAGE,
	EVERY_CALL,
};

static const struct option long_options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "events", required_argument, NULL, 'e' },
	{ "force", no_argument, NULL, 'f' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "require-kernel", no_argument, NULL, REQUIRE_KERNEL },
	{ "no-kernel", no_argument, NULL, NO_KERNEL },
	{ "source", required_argument, NULL, SOURCE },
	{ "lane-size", required_argument, NULL, LANE_SIZE },
	{ "clock", required_argument, NULL, CLOCK },
	{ "pid", required_argument, NULL, 'p' },
	{ "all", no_argument, NULL, 'a' },
	{ "flight", required_argument, NULL, FLIGHT },
	{ "flight-memory", required_argument, NULL, FLIGHT_MEMORY },
	{ "on-hitch", required_argument, NULL, ON_HITCH },
	{ "duration", required_argument, NULL, DURATION },
	{ "max-size", required_argument, NULL, MAX_SIZE },
	{ "follow", no_argument, NULL, FOLLOW },
	{ "live", required_argument, NULL, LIVE },
	{ "no-page", no_argument, NULL, NO_PAGE },
	{ "every-call", no_argument, NULL, EVERY_CALL },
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

static uint64_t parse_time(const char *option, const char *text, uint64_t unit_ns)
{
	uint64_t ns;

	if (!parse_duration(text, unit_ns, &ns) || !ns)
		usage_error("%s takes a number of %s above 0, not '%s'", option,
			    unit_ns == NS_PER_S ? "seconds" : "milliseconds", text);
	return ns;
}

static uint64_t parse_limit(const char *option, const char *text)
{
	uint64_t size;

	if (!parse_size(text, &size) || size < SIZE_LEAST)
		usage_error("%s takes a size of 4K or more, such as 500M, not '%s'", option, text);
	return size;
}

static pid_t parse_pid(const char *text)
{
	uint64_t pid;

	if (!parse_u64(text, &pid) || !pid || pid > INT32_MAX)
		usage_error("-p takes the id of a process, not '%s'", text);
	return (pid_t)pid;
}

static void use_kernel(struct record_options *options, enum kernel_use use)
{
	if (options->kernel != KERNEL_IF_THERE && options->kernel != use)
		usage_error("--require-kernel and %s contradict each other",
			    options->source == SOURCE_MODULE ? "--no-kernel" : "--source");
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
	case FOLLOW:
		options->follow = true;
		break;
	case LIVE:
		if (!*basename(optarg) || !strcmp(optarg, "-"))
			usage_error("--live takes the name of a file, not '%s'", optarg);
		options->live_path = optarg;
		break;
	case NO_PAGE:
		options->page = false;
		break;
	case EVERY_CALL:
		options->session.every_call = true;
		break;
	case REQUIRE_KERNEL:
		use_kernel(options, KERNEL_REQUIRED);
		break;
	case NO_KERNEL:
		use_kernel(options, KERNEL_UNUSED);
		break;
	case SOURCE:
		if (!source_parse(optarg, &options->source))
			usage_error("--source takes module, perf, proc or none, not '%s'", optarg);
		if (options->source != SOURCE_MODULE)
			use_kernel(options, KERNEL_UNUSED);
		break;
	case LANE_SIZE:
		options->session.lane_size = parse_lane_size(optarg);
		break;
	case CLOCK:
		options->session.clock = parse_clock(optarg);
		break;
	case 'p':
		options->pid = parse_pid(optarg);
		break;
	case 'a':
		options->session.system_wide = true;
		break;
	case FLIGHT:
		options->window_ns = parse_time("--flight", optarg, NS_PER_S);
		break;
	case FLIGHT_MEMORY:
		options->flight_memory = parse_limit("--flight-memory", optarg);
		break;
	case ON_HITCH:
		options->hitch_ns = strcmp(optarg, "auto") ?
					    parse_time("--on-hitch", optarg, NS_PER_MS) :
					    HITCH_AUTO;
		break;
	case DURATION:
		options->duration_ns = parse_time("--duration", optarg, NS_PER_S);
		break;
	case MAX_SIZE:
		options->max_size = parse_limit("--max-size", optarg);
		break;
	}
}

static void settle_subject(struct record_options *options)
{
	if (options->pid && options->argv)
		usage_error("-p records a program that is running, so it takes no command");
	if (options->follow && !options->argv && (options->pid || options->session.system_wide))
		usage_error("--follow is for a command's descendants; -p always follows its own");
	if (!options->pid && !options->session.system_wide) {
		if (!options->argv)
			usage_error(
				"no command was given; put it after --, as in: katra record -- vkcube");
		return;
	}
	if (options->kernel == KERNEL_UNUSED)
		usage_error("%s needs the module, which %s rules out", options->pid ? "-p" : "-a",
			    options->source == SOURCE_MODULE ? "--no-kernel" : "--source");
	options->kernel = KERNEL_REQUIRED;
}

static void settle_flight(struct record_options *options)
{
	if (!options->window_ns) {
		options->page = false;
		if (options->hitch_ns || options->flight_memory)
			usage_error("%s is for a flight recording; add --flight 30",
				    options->hitch_ns ? "--on-hitch" : "--flight-memory");
		return;
	}
	if (options->replace)
		usage_error(
			"--force has no use with --flight: a snapshot takes the next free number");
	options->flight_memory = options->flight_memory ?: FLIGHT_MEMORY_DEFAULT;
	options->max_size = options->max_size ?: SNAPSHOTS_SIZE_DEFAULT;
}

static char *name_subject(const struct record_options *options)
{
	struct program program = { .pid = options->pid };

	if (options->argv)
		return xstrdup(basename(options->argv[0]));
	name_program(&program);
	for (char *slash; (slash = strchr(program.name, '/'));)
		*slash = '_';
	return xstrdup(program.name[0] ? program.name : "system");
}

/* One that ends in a slash is meant as a folder even if it is missing. */
static bool is_folder(const char *path)
{
	struct stat status;

	return !*basename(path) || (!stat(path, &status) && S_ISDIR(status.st_mode));
}

/* @folder is NULL for the current one. */
static char *default_path(const char *folder, const char *subject)
{
	time_t now = time(NULL);
	char date[32] = "";
	struct tm local;

	if (localtime_r(&now, &local))
		strftime(date, sizeof(date), "%Y%m%d-%H%M%S", &local);
	return xasprintf("%s%s%s-%s.ktr", folder ?: "", folder && *basename(folder) ? "/" : "",
			 subject, date);
}

static int run(int argc, char **argv)
{
	struct record_options options = {
		.session = { .groups = GROUPS_DEFAULT, .clock = best_clock() },
		.source = SOURCE_MODULE,
		.page = true,
	};
	char *path = NULL;
	int option, status;

	steam_guard(argv);
	while ((option = next_option(argc, argv, "+o:e:fqp:a", long_options)) != -1)
		take_option(&options, option);
	options.argv = optind < argc ? argv + optind : NULL;
	steam_guard_command(options.argv);
	settle_subject(&options);
	settle_flight(&options);
	options.subject = name_subject(&options);
	if (!options.path || is_folder(options.path))
		options.path = path = default_path(options.path, options.subject);
	status = record(&options);
	free(options.subject);
	free(path);
	return status;
}

const struct command record_command = {
	.name = "record",
	.summary = "run a program and record it",
	.usage = "[-o FILE] [--flight SECONDS] [OPTIONS] {-- COMMAND... | -p PID | -a}",
	.help = "Runs COMMAND, records it and its descendants, and exits with its status. If COMMAND is\n"
		"a launcher, the recording goes on for as long as a descendant presents frames.\n"
		"\n"
		"  -o, --output FILE   the trace; by default COMMAND-DATE-TIME.ktr, which is also its name\n"
		"                      if FILE is a folder. An earlier trace is kept, as NAME.1.ktr\n"
		"  -f, --force         replace the earlier trace instead\n"
		"  -e, --events LIST   add (+) and remove (-) groups of events, or name all that you want\n"
		"                        on:  app sched fault block reclaim io_uring vulkan opengl gpu file\n"
		"                             sync wine stack\n"
		"                        off: commands alloc syscall minor_fault d3d12\n"
		"  --every-call        record each read and write. Otherwise, above 1,000 short ones a\n"
		"                      second on a file, they become counts and total times\n"
		"  -q, --quiet         no progress line and no summary, only warnings\n"
		"  --live FILE         keep one line about the latest hitch in FILE, for MangoHud to show\n"
		"  --follow            wait until every descendant has exited, for a game that starts slowly\n"
		"  --require-kernel    fail if the module cannot be used. Under Steam, also do not run\n"
		"                      the game when it cannot be recorded\n"
		"  --no-kernel         do not use the module, but what the kernel tells an ordinary user\n"
		"  --source SOURCE     use no better source of kernel data than this: module, perf, proc,\n"
		"                      or none for the program's own events only\n"
		"  --lane-size SIZE    buffer for each CPU, a power of two from 4K to 64M\n"
		"  --clock CLOCK       counter or monotonic; by default the counter where the kernel trusts it\n"
		"\n"
		"  -p, --pid PID       record a running program, started by `katra run` unless you are root\n"
		"  -a, --all           record the whole system; needs root or CAP_PERFMON\n"
		"  --duration SECONDS  end the recording after this long; the program goes on\n"
		"  --max-size SIZE     end it when the file is this large. With --flight, the most that\n"
		"                      the snapshots and the page may take: 1G by default\n"
		"\n"
		"  --flight SECONDS    keep only the recent past, in memory. `katra snapshot`, SIGUSR1, the\n"
		"                      program's own call or a crash writes it to FILE-001.ktr and so on\n"
		"  --on-hitch MS       also take a snapshot after a frame of this length, or with\n"
		"                      'auto' after any frame that a report would call late\n"
		"  --flight-memory SIZE  the most that the recent past may take: 256M by default\n"
		"  --no-page           do not write FILE.html, the page for the whole flight recording\n",
	.run = run,
};
