// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "analysis/memory/sources.h"
#include "views/memory/views.h"
#include "common/input.h"
#include "common/output.h"
#include "common/suffix.h"
#include "util/text.h"

enum view {
	VIEW_TEXT,
	VIEW_JSON,
	VIEW_HTML,
	VIEW_PERFETTO,
	VIEW_CATAPULT
};

struct request {
	enum view view;
	const char *output;
	const char *paths[3]; /* ends with NULL */
	struct mem_moment moments[2];
	size_t moment_count;
	uint64_t pid;
	uint64_t top;
	bool two_files;
	bool compare;
};

static void set_view(struct request *request, enum view view)
{
	if (request->view != VIEW_TEXT && request->view != view)
		usage_error("only one of --json, --html and -f can be given");
	request->view = view;
}

static void set_output(struct request *request, const char *output)
{
	if (request->output)
		usage_error("two outputs were given: %s and %s", request->output, output);
	request->output = output;
}

static void add_moments(struct request *request, char *list)
{
	for (char *word; (word = strsep(&list, ","));) {
		struct mem_moment moment = { MEM_AT_FRAME };

		if (request->moment_count == ARRAY_SIZE(request->moments))
			usage_error("at most two frames can be compared");
		if (!strcmp(word, "peak"))
			moment.kind = MEM_AT_PEAK;
		else if (!strcmp(word, "last"))
			moment.kind = MEM_AT_LAST_FRAME;
		else if (!parse_u64(word, &moment.frame))
			usage_error("--frame takes a number, peak or last, not '%s'", word);
		request->moments[request->moment_count++] = moment;
	}
}

static void take_option(struct request *request, int option)
{
	switch (option) {
	case 'j':
		set_view(request, VIEW_JSON);
		break;
	case 'H':
		set_view(request, VIEW_HTML);
		set_output(request, optarg);
		break;
	case 'f':
		if (strcasecmp(optarg, "perfetto") != 0 && strcasecmp(optarg, "json") != 0)
			usage_error("'%s' is not a format; use perfetto or json", optarg);
		set_view(request, strcasecmp(optarg, "json") ? VIEW_PERFETTO : VIEW_CATAPULT);
		break;
	case 'o':
		set_output(request, optarg);
		break;
	case 'F':
		add_moments(request, optarg);
		break;
	case 'p':
		if (!parse_u64(optarg, &request->pid) || !request->pid || request->pid > UINT32_MAX)
			usage_error("--pid takes a process id, not '%s'", optarg);
		break;
	default:
		if (!parse_u64(optarg, &request->top))
			usage_error("--top takes a number, not '%s'", optarg);
	}
}

static void parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "html", required_argument, NULL, 'H' },
		{ "format", required_argument, NULL, 'f' },
		{ "output", required_argument, NULL, 'o' },
		{ "frame", required_argument, NULL, 'F' },
		{ "pid", required_argument, NULL, 'p' },
		{ "top", required_argument, NULL, 't' },
		{},
	};
	int option;

	while ((option = next_option(argc, argv, "f:o:", options)) != -1)
		take_option(request, option);
	if (optind == argc)
		usage_error("no dump or trace was given");
	if (argc - optind > 2)
		usage_error("at most two files can be compared");
	request->two_files = argc - optind == 2;
	if (request->two_files)
		input_check_pair(argv[optind], argv[optind + 1]);
	request->compare = request->two_files || request->moment_count == 2;
	request->paths[0] = input_path(argv[optind]);
	request->paths[1] = input_path(argv[argc - 1]);
	if (request->moment_count == 1)
		request->moments[1] = request->moments[0];
	request->moments[0].pid = request->moments[1].pid = request->pid;
	if (request->compare && request->view > VIEW_JSON)
		usage_error("a map shows one moment; compare two as text or with --json");
	if (request->view > VIEW_JSON && !request->output)
		usage_error("no output was given; name a file with -o, or - for stdout");
	if (request->view == VIEW_TEXT && request->output &&
	    suffix_names_format(suffix_of(request->output)))
		notice("%s gets plain text; choose a format with --json, --html or -f",
		       request->output);
}

static struct mem_map *read_dump(const struct request *request, const struct input *input,
				 struct error *error)
{
	struct mem_map *map;
	FILE *file;

	if (request->moment_count || request->pid)
		usage_error("--frame and --pid are for traces, and %s is none", input->path);
	file = fdopen(fcntl(input->fd, F_DUPFD_CLOEXEC, 0), "r");
	if (!file) {
		error_format(error, "cannot open %s: %s", input->path, strerror(errno));
		return NULL;
	}
	rewind(file);
	map = mem_read_dump(file, input->path, error);
	fclose(file);
	return map;
}

/* Two moments of one file share @input, as a pipe can be opened only once. */
static struct mem_map *load(const struct request *request, size_t index, struct input *input,
			    struct error *error)
{
	struct mem_map *map;

	if (request->two_files)
		input_close(input);
	if (input->fd < 0 && input_open(input, request->paths[index], INPUT_TRACE_OR_DUMP, error))
		return NULL;
	map = input->is_trace ?
		      mem_read_trace(input->fd, input->path, &request->moments[index], error) :
		      read_dump(request, input, error);
	for (size_t i = 0; map && i < map->warnings.count; i++)
		notice("warning: %s", map->warnings.items[i]);
	return map;
}

static int show(const struct request *request, const struct mem_map *map,
		const struct mem_map *before, struct error *error)
{
	FILE *out = output_open(request->output ?: "-", request->paths, error);

	if (!out)
		return -1;
	/* With OUT left out of `--html OUT a.json b.json`, the page would replace a dump. */
	if (request->view == VIEW_HTML && !strcasecmp(suffix_of(request->output), "json")) {
		output_discard(out);
		return fail(
			error,
			"will not write a page to %s: that is a dump's name; give --html one such as map.html",
			request->output);
	}
	if (request->view == VIEW_TEXT && before) {
		mem_print_growth(out, map, before, request->top);
	} else if (request->view == VIEW_TEXT) {
		mem_print_text(out, map, request->top);
	} else if (request->view == VIEW_JSON) {
		mem_print_json(out, map, before, request->top);
	} else if (request->view == VIEW_HTML) {
		mem_print_html(out, map);
	} else if (mem_print_tracks(out, map,
				    request->view == VIEW_PERFETTO ? VIEWER_PERFETTO : VIEWER_JSON,
				    error)) {
		output_discard(out);
		return -1;
	}
	return output_commit(out, error);
}

static int run(int argc, char **argv)
{
	struct request request = { .top = 10 };
	struct mem_map *before = NULL, *map = NULL;
	struct input input = { .fd = -1 };
	struct error error;
	bool failed;

	parse(&request, argc, argv);
	if (request.compare)
		before = load(&request, 0, &input, &error);
	if (before || !request.compare)
		map = load(&request, 1, &input, &error);
	input_close(&input);
	failed = !map || show(&request, map, before, &error);
	mem_free(before);
	mem_free(map);
	return failed ? failure(&error) : EXIT_SUCCESS;
}

const struct command mem_command = {
	.name = "mem",
	.summary = "show GPU memory, from a trace or a VMA or D3D12MA dump",
	.usage = "[--json | --html OUT | -f perfetto|json -o OUT] [--frame N] FILE [LATER-FILE]",
	.help = "Shows the heaps, blocks and allocations in a trace of a Vulkan program, or in a JSON\n"
		"dump of VMA or D3D12MA. Given two files or two frames, it shows what grew.\n\n"
		"  --json               everything, for scripts\n"
		"  --html OUT           a map to zoom and search, in one file\n"
		"  -f, --format FORMAT  a map for Perfetto (perfetto) or chrome://tracing (json)\n"
		"  -o, --output OUT     the file to write; - is stdout\n"
		"  --frame N[,M]        the moment in a trace: a frame, last, or peak (the default)\n"
		"  --pid PID            the process in a trace; by default the one that held most\n"
		"  --top N              the length of each ranking (10)\n",
	.run = run,
};
