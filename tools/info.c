// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli.h"
#include "common/names.h"
#include "trace/names.h"
#include "trace/reader.h"
#include "util/json.h"
#include "util/macros.h"
#include "util/text.h"

#define KINDS 256
#define CALLS 64

struct row {
	const char *name;
	uint64_t count;
};

struct module_row {
	const struct ktr_module *module;
	uint64_t addresses;
	uint64_t named;
	uint64_t with_lines;
};

struct tally {
	VECTOR(struct module_row) modules;
	uint64_t events;
	uint64_t lost;
	uint64_t stacks_lost;
	uint64_t lost_by_reason[KATRA_LOSS_OFFLINE + 1];
	struct row rows[KINDS + CALLS]; /* the D3D12 calls follow the kinds */
};

static int by_count(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return ORDER(b->count, a->count) ?: (a->count ? strcmp(a->name, b->name) : 0);
}

static void count_events(struct ktr_reader *reader, struct tally *tally)
{
	const struct ktr_event *event;

	while ((event = ktr_next(reader))) {
		const struct katra_loss_payload *loss = KTR_PAYLOAD(event, LOSS, loss);
		bool by_call = event->kind == KATRA_KIND_D3D12 && ktr_d3d12_call_name(event->call);
		struct row *row = &tally->rows[by_call ? KINDS + event->call : event->kind];

		if (!row->count++)
			row->name = ktr_event_name(event->kind, event->call);
		tally->events++;
		if (loss && event->kind == KATRA_KIND_STACKS_LOST) {
			tally->stacks_lost += loss->count;
		} else if (loss && event->origin == KTR_FROM_RECORDER) {
			tally->lost += loss->count;
			if (loss->reason < ARRAY_SIZE(tally->lost_by_reason))
				tally->lost_by_reason[loss->reason] += loss->count;
		}
	}
	qsort(tally->rows, ARRAY_SIZE(tally->rows), sizeof(*tally->rows), by_count);
}

static int by_addresses(const void *left, const void *right)
{
	const struct module_row *a = left, *b = right;

	return ORDER(b->addresses, a->addresses)		?:
		       strcmp(a->module->path, b->module->path) ?:
		       strcmp(a->module->id, b->module->id);
}

/* After count_events(), so that a trace without stacks is not read twice. */
static void count_addresses(struct ktr_reader *reader, struct tally *tally)
{
	const struct ktr_symbols *symbols = &ktr_dictionary(reader)->symbols;

	if (symbols->modules.count)
		ktr_addresses(reader);
	for (size_t i = 0; i < symbols->modules.count; i++) {
		const struct symbol_module *module = symbols->modules.items[i];
		struct module_row *row = vector_add(&tally->modules);

		*row = (struct module_row){ &module->module, module->symbols.count };
		map_for_each(&module->symbols, slot) {
			const struct ktr_symbol *symbol = slot->value;

			row->named += symbol->count != 0;
			row->with_lines +=
				symbol->count && symbol->locations[symbol->count - 1].line;
		}
	}
	vector_sort(&tally->modules, by_addresses);
}

static void put_module(struct json_writer *json, const struct module_row *row)
{
	static const char *const types[] = {
		[KTR_MODULE_ELF] = "elf",
		[KTR_MODULE_PE] = "pe",
		[KTR_MODULE_JIT] = "jit",
	};

	json_put_text(json, "path", row->module->path);
	json_put_text(json, "id", row->module->id);
	json_put_text(json, "type", types[row->module->type]);
	JSON_PUT_MEMBER(json, row, addresses);
	JSON_PUT_MEMBER(json, row, named);
	JSON_PUT_MEMBER(json, row, with_lines);
}

static void print_json(const struct ktr_reader *reader, const struct tally *tally)
{
	const struct ktr_summary *summary = ktr_summary(reader);
	struct json_writer json;

	json_begin_document(&json, stdout, JSON_SPACED);
	JSON_PUT_MEMBER(&json, tally, events);
	JSON_PUT_MEMBER(&json, tally, lost);
	JSON_PUT_MEMBER(&json, tally, stacks_lost);
	json_put_bool(&json, "complete", summary->complete);
	json_put_bool(&json, "kernel", ktr_source(reader) == SOURCE_MODULE);
	json_put_text(&json, "source", source_name(ktr_source(reader)));
	JSON_PUT_MEMBER(&json, summary, version);
	JSON_PUT_MEMBER(&json, summary, bytes);
	JSON_PUT_MEMBER(&json, summary, start_ns);
	JSON_PUT_MEMBER(&json, summary, end_ns);
	JSON_PUT_MEMBER(&json, summary, realtime_ns);
	JSON_PUT_MEMBER(&json, summary, chunks);
	JSON_PUT_MEMBER(&json, summary, damaged_chunks);
	json_begin_object(&json, "properties");
	for (const char *const *at = ktr_properties(reader); *at; at += 2)
		json_put_text(&json, at[0], at[1]);
	json_end_object(&json);
	json_begin_object(&json, "kinds");
	for (size_t i = 0; i < ARRAY_SIZE(tally->rows) && tally->rows[i].count; i++)
		json_put_uint(&json, tally->rows[i].name, tally->rows[i].count);
	json_end_object(&json);
	JSON_PUT_OBJECTS(&json, "modules", tally->modules, put_module);
	json_end_document(&json);
}

static void print_property(const struct ktr_reader *reader, const char *label, const char *name)
{
	const char *value = ktr_property(reader, name);

	if (!value || !*value)
		return;
	printf("%-10s", label);
	print_text(stdout, value);
	putchar('\n');
}

static void print_losses(const struct tally *tally)
{
	static const char *const reasons[] = {
		[KATRA_LOSS_FULL] = "found a lane full",
		[KATRA_LOSS_DAMAGED] = "or more were overwritten by the program",
		[KATRA_LOSS_UNTRACKED] = "tasks or requests could not be followed",
		[KATRA_LOSS_CHUNK] = "are in damaged parts of the file",
		[KATRA_LOSS_OFFLINE] = "were on a CPU that was offline when the recording began",
	};

	printf("lost      %s\n", format_count(tally->lost).text);
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		if (tally->lost_by_reason[i])
			printf("            %s %s\n", format_count(tally->lost_by_reason[i]).text,
			       reasons[i]);
}

static void print_modules(const struct tally *tally)
{
	if (tally->modules.count)
		printf("\n%10s %8s %8s  %s\n", "addresses", "named", "lines", "module (id)");
	for (size_t i = 0; i < tally->modules.count; i++) {
		const struct module_row *row = &tally->modules.items[i];

		printf("%10s %8s %8s  ", format_count(row->addresses).text,
		       format_count(row->named).text, format_count(row->with_lines).text);
		print_text(stdout, row->module->path);
		printf(" (");
		print_text(stdout, *row->module->id ? row->module->id : "none");
		printf(")\n");
	}
}

static void print_table(const struct ktr_reader *reader, const struct tally *tally)
{
	const struct ktr_summary *summary = ktr_summary(reader);
	time_t started = (time_t)(summary->realtime_ns / NS_PER_S);
	struct tm local;
	char date[64];

	print_property(reader, "command", "command");
	if (started && localtime_r(&started, &local) &&
	    strftime(date, sizeof(date), "%F %T %Z", &local))
		printf("recorded  %s, for %s\n", date,
		       format_duration(summary->end_ns - summary->start_ns).text);
	print_property(reader, "trigger", "trigger");
	print_property(reader, "machine", "machine");
	printf("kernel    %s\n",
	       ktr_source(reader) == SOURCE_MODULE ? "recorded" : source_words(ktr_source(reader)));
	print_property(reader, "groups", "groups");
	print_property(reader, "floods", "floods");
	print_property(reader, "missing", "missing_sources");
	printf("file      %s, format %u, %s\n", format_bytes(summary->bytes).text, summary->version,
	       summary->complete ? "complete" : "incomplete: its end is missing");
	print_losses(tally);
	if (tally->stacks_lost)
		printf("stacks    %s were dropped\n", format_count(tally->stacks_lost).text);
	printf("events    %s\n", format_count(tally->events).text);
	for (size_t i = 0; i < ARRAY_SIZE(tally->rows) && tally->rows[i].count; i++)
		printf("%s%16s  %s\n", i ? "" : "\n", format_count(tally->rows[i].count).text,
		       tally->rows[i].name);
	print_modules(tally);
}

static int run(int argc, char **argv)
{
	struct name_options names = { .only_if_asked = true };
	bool json = json_and_name_options(argc, argv, &names);
	struct tally tally = { 0 };
	struct ktr_reader *reader;
	struct error error;

	reader = open_with_names(only_operand(argc, argv, "trace"), &names, &error);
	if (!reader)
		return failure(&error);
	count_events(reader, &tally);
	count_addresses(reader, &tally);
	(json ? print_json : print_table)(reader, &tally);
	free(tally.modules.items);
	ktr_close(reader);
	return EXIT_SUCCESS;
}

const struct command info_command = {
	.name = "info",
	.summary = "say what a trace holds",
	.usage = "[--json] [OPTION]... FILE",
	.help = "Prints what was recorded and where, whether anything is missing, and how many events\n"
		"there are of each kind. It lists the programs and libraries that the stacks go\n"
		"through. A FILE of - is the standard input.\n"
		"\n"
		"  --json  the same as one JSON object\n" NAME_HELP,
	.run = run,
};
