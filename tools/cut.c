// SPDX-License-Identifier: MIT
#include "views/cut/cut.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/output/destination.h"
#include "cli.h"
#include "common/names.h"
#include "common/suffix.h"
#include "util/text.h"

struct request {
	struct cut_options cut; /* its times count from the trace's start, until plan() */
	struct name_options names;
	struct ktr_symbols symbols; /* looked up once, for every reading of the input */
	bool by_time;
	const char *operand, *output;
	struct input input;
};

static void parse_options(int argc, char **argv, struct request *request)
{
	static const struct option known[] = {
		{ "frame", required_argument, NULL, 'f' },
		{ "from", required_argument, NULL, 'b' },
		{ "to", required_argument, NULL, 'e' },
		{ "anonymise", no_argument, NULL, 'a' },
		{ "anonymize", no_argument, NULL, 'a' },
		{ "output", required_argument, NULL, 'o' },
		NAME_OPTIONS,
		{},
	};
	struct cut_options *cut = &request->cut;
	int option;

	while ((option = next_option(argc, argv, "o:", known)) != -1) {
		request->by_time |= option == 'b' || option == 'e';
		cut->by_frame |= option == 'f';
		cut->anonymise |= option == 'a';
		take_name_option(&request->names, option);
		if (option == 'f' && !parse_u64(optarg, &cut->frame))
			usage_error("--frame takes a whole number, not '%s'", optarg);
		else if (option == 'b')
			cut->from_ns = seconds_option("--from");
		else if (option == 'e')
			cut->to_ns = seconds_option("--to");
		else if (option == 'o')
			request->output = optarg;
	}
	request->operand = only_operand(argc, argv, "trace");
	if (cut->by_frame && request->by_time)
		usage_error("--frame and a time range exclude each other");
	if (!cut->by_frame && !request->by_time && !cut->anonymise &&
	    !asks_for_names(&request->names))
		usage_error(
			"nothing was chosen; give --frame, --from, --to, --anonymise or --symbols");
	if (cut->from_ns >= cut->to_ns)
		usage_error("--to must be later than --from");
	if (!request->output || !strcmp(request->output, "-"))
		usage_error("name the file to write with -o");
}

static int refuse_input(const struct request *request, struct error *error)
{
	struct stat input, output;

	if (fstat(request->input.fd, &input) || stat(request->output, &output) ||
	    input.st_dev != output.st_dev || input.st_ino != output.st_ino)
		return 0;
	return fail(error, "cannot write %s: it is the input %s; choose another name",
		    request->output, request->input.path);
}

static int plan(struct request *request, struct cut_plan *planned, struct error *error)
{
	struct ktr_reader *reader = read_with_names(&request->input, &request->names, error);
	struct cut_options options = request->cut;
	struct ktr_summary summary;

	if (!reader)
		return -1;
	symbols_copy(&request->symbols, &ktr_dictionary(reader)->symbols);
	summary = *ktr_summary(reader);
	options.from_ns += summary.start_ns;
	options.to_ns += summary.start_ns;
	cut_plan(reader, &options, planned);
	warn_if_partial(reader, request->input.path);
	ktr_close(reader);
	if (options.by_frame && !planned->frames)
		return fail(error,
			    "cannot cut around frame %" PRIu64
			    ": %s has no such frame; katra report lists the late ones",
			    options.frame, request->input.path);
	if (options.from_ns > summary.end_ns)
		return fail(error, "cannot cut %s: it is only %s long; give an earlier --from",
			    request->input.path,
			    format_duration(summary.end_ns - summary.start_ns).text);
	return 0;
}

static int write_window(const struct request *request, struct cut_window window, int fd,
			struct error *error)
{
	struct ktr_reader *reader = ktr_open_fd(request->input.fd, request->input.path, error);
	int result;

	if (!reader)
		return -1;
	symbols_copy(&ktr_dictionary(reader)->symbols, &request->symbols);
	result = cut_copy(reader, window, request->cut.anonymise, fd, request->output, error);
	ktr_close(reader);
	return result;
}

/* A pipe cannot be read back, so it gets the first window unchecked. */
static int write_cut(const struct request *request, const struct cut_plan *planned, int fd,
		     struct error *error)
{
	struct stat status;

	for (size_t i = 0; i < CUT_WINDOWS; i++) {
		if (i && (ftruncate(fd, 0) || lseek(fd, 0, SEEK_SET)))
			return fail(error, "cannot write %s: %s", request->output, strerror(errno));
		if (write_window(request, planned->windows[i], fd, error))
			return -1;
		if (fstat(fd, &status) || !S_ISREG(status.st_mode))
			return 0;
		if (cut_agrees(request->output, planned)) {
			if (i)
				notice("the cut is wider than usual, as a narrower one changed the report");
			return 0;
		}
	}
	notice("the report on %s differs from that on %s, though it holds every event",
	       request->output, request->input.path);
	return 0;
}

static void print_summary(const char *path)
{
	struct ktr_reader *reader = ktr_open(path, &(struct error){ 0 });
	const struct ktr_summary *summary;

	if (!reader)
		return;
	summary = ktr_summary(reader);
	notice("wrote %s: %s events over %s, %s", path, format_count(summary->events).text,
	       format_duration(summary->end_ns - summary->start_ns).text,
	       format_bytes(summary->bytes).text);
	ktr_close(reader);
}

static int make_cut(struct request *request)
{
	const char *suffix = suffix_of(request->output);
	struct destination destination;
	struct cut_plan planned;
	struct error error;

	signal(SIGXFSZ, SIG_IGN);
	if (refuse_input(request, &error) || plan(request, &planned, &error) ||
	    destination_open(&destination, request->output, &error))
		return failure(&error);
	if (write_cut(request, &planned, destination.fd, &error)) {
		destination_undo(&destination);
		return failure(&error);
	}
	if (destination.earlier)
		notice("the earlier %s is now %s", request->output, destination.earlier);
	if (suffix_names_format(suffix) && strcasecmp(suffix, "ktr") != 0)
		notice("%s is a trace, and no .%s file; a trace is compressed already",
		       request->output, suffix);
	if (destination.created)
		print_summary(request->output);
	return destination_close(&destination, &error) ? failure(&error) : EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
	struct request request = { .cut.to_ns = UINT64_MAX / 2 };
	struct error error;
	int status;

	parse_options(argc, argv, &request);
	if (input_open(&request.input, request.operand, INPUT_TRACE, &error))
		return failure(&error);
	status = make_cut(&request);
	input_close(&request.input);
	symbols_free(&request.symbols);
	return status;
}

const struct command cut_command = {
	.name = "cut",
	.summary = "make a small trace around a frame or a time range",
	.usage = "[--frame N | --from S --to S] [--anonymise] [OPTION]... -o OUT FILE",
	.help = "Copies a part of a trace, with enough around it that the report on its frames\n"
		"stays the same. Names that --symbols adds are kept in the copy.\n"
		"\n"
		"  --frame N         around this frame\n"
		"  --from S, --to S  this range, in seconds since the trace began\n"
		"  --anonymise       replace paths and other programs' names, and drop the command\n"
		"                    line; alone, it copies the whole trace\n"
		"  -o, --output OUT  the trace to write; an earlier one is kept as NAME.1.ktr\n" NAME_HELP,
	.run = run,
};
