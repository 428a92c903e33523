// SPDX-License-Identifier: MIT
/* Makes a trace of the input, and runs one of katra's commands on it. */
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "code/symbols/naming.h"
#include "fuzz.h"
#include "trace/chunk.h"
#include "trace/file.h"
#include "trace/writer.h"

extern const struct command report_command, export_command, mem_command, info_command, dump_command,
	cut_command, diff_command;

static const struct view {
	const struct command *command;
	enum output_kind output;
	const char *options[4];
} views[] = {
	{ &report_command, OUTPUT_TEXT },
	{ &report_command, OUTPUT_JSON, { "--json" } },
	{ &report_command, OUTPUT_TEXT, { "--frame=20" } },
	{ &report_command, OUTPUT_JSON, { "--json", "--frame=1", "--ratio=1", "--margin=0" } },
	{ &export_command, OUTPUT_BYTES, { "-fperfetto", "-o-" } },
	{ &export_command, OUTPUT_JSON, { "-fjson", "-o-" } },
	{ &export_command, OUTPUT_BYTES, { "-fcsv", "-o-" } },
	{ &mem_command, OUTPUT_TEXT },
	{ &mem_command, OUTPUT_JSON, { "--json", "--frame=peak,last" } },
	{ &info_command, OUTPUT_TEXT },
	{ &info_command, OUTPUT_JSON, { "--json" } },
	{ &dump_command, OUTPUT_TEXT },
	{ &dump_command, OUTPUT_JSON_LINES, { "--json" } },
	{ &report_command, OUTPUT_BYTES, { "--html=-" } },
	{ &diff_command, OUTPUT_TEXT },
	{ &cut_command, OUTPUT_BYTES, { "--frame=20", "--anonymise", "-o/dev/null" } },
	{ &export_command, OUTPUT_TEXT, { "-ffolded", "-o-" } },
};

/* No mutation would get past the checksums, so the chunks are made here. */
static void add_contents(struct ktr_file *file, struct byte_range *input)
{
	static ZSTD_CCtx *zstd;
	struct chunk_outline outline;

	zstd = zstd ?: ZSTD_createCCtx();
	while (range_take(input, &outline, sizeof(outline))) {
		struct iovec contents = { (void *)input->at,
					  MIN(outline.size, input->end - input->at) };
		struct ktr_chunk header = {
			.type = outline.type,
			.events = outline.events,
			.start_ns = outline.start_ns,
			.end_ns = outline.end_ns,
		};

		ktr_file_sink(file, ktr_chunk_new(zstd, -5, &header, &contents, 1));
		input->at += contents.iov_len;
	}
}

/* Here a mutation changes one field of one event, which takes the analysis further. */
static void add_records(struct ktr_file *file, struct byte_range *input)
{
	struct ktr_writer *writer = ktr_writer_new(ktr_file_sink, file);
	struct ktr_entry entry = { 0 };
	uint64_t time = 0;

	ktr_writer_hurry(writer, true);
	while (input->at < input->end) {
		unsigned int origin = take_number(input, 1);
		uint16_t cpu = take_number(input, 1);

		take_record(input, &entry.record);
		entry.record.header.time = time += entry.record.header.time;
		entry.source = KTR_SOURCE(cpu == 0xff ? KTR_NO_CPU : cpu, origin);
		if (origin > KTR_FROM_RECORDER)
			ktr_writer_seal(writer);
		else if (ktr_word_valid(entry.record.header.word))
			ktr_write_batch(writer, &entry, 1);
	}
	ktr_writer_free(writer);
}

static void make_trace(struct byte_range *input)
{
	unsigned int flags = take_number(input, 1), form = (flags & 0xf) % FORMS;
	const char *properties[] = { "kernel", flags & FORM_NO_KERNEL ? "no" : "yes", "arch",
				     flags & FORM_ARM64 ? "aarch64" : "x86_64", NULL };
	int fd = scratch_file();
	struct ktr_file *file;
	struct error error;

	if (form == FORM_FILE) {
		CHECK(write(fd, input->at, input->end - input->at) >= 0);
		return;
	}
	file = ktr_file_start(fd, "trace", properties);
	(form == FORM_CONTENTS ? add_contents : add_records)(file, input);
	CHECK(!ktr_file_finish(file, NULL, &error));
}

/* To katra mem any other file is a dump, and --frame a usage error, which exits. */
static bool is_trace(void)
{
	FILE *file = fopen(scratch_path(), "re");
	char start[KTR_MAGIC_SIZE];
	size_t length;

	CHECK(file);
	length = fread(start, 1, sizeof(start), file);
	fclose(file);
	return ktr_has_magic(start, length);
}

static void run_view(const struct view *view)
{
	FILE *real_stdout = stdout, *real_stderr = stderr;
	char *argv[ARRAY_SIZE(view->options) + 4] = { xstrdup(view->command->name) };
	struct output results, messages;
	int argc = 1, status;

	for (size_t i = 0; i < ARRAY_SIZE(view->options) && view->options[i]; i++)
		argv[argc++] = xstrdup(view->options[i]);
	argv[argc++] = xstrdup(scratch_path());
	if (view->command == &diff_command)
		argv[argc++] = xstrdup(scratch_path());

	command = view->command;
	optind = 0;
	stdout = output_begin(&results);
	stderr = output_begin(&messages);
	status = command->run(argc, argv);
	stdout = real_stdout;
	stderr = real_stderr;

	CHECK(!status || ftell(messages.file) > 0);
	output_check(&results, status ? OUTPUT_BYTES : view->output);
	output_check(&messages, OUTPUT_TEXT);
	while (argc--)
		free(argv[argc]);
}

int LLVMFuzzerInitialize(int *argc, char ***argv);

/* A command may start this program as a namer, which must not open the paths of a made-up trace. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	if (!strcmp(**argv, NAMER_PROGRAM))
		_exit(EXIT_FAILURE);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct byte_range input = { data, data + size };
	const struct view *view = &views[take_number(&input, 1) % ARRAY_SIZE(views)];

	make_trace(&input);
	if (view->command != &mem_command || is_trace())
		run_view(view);
	return 0;
}
