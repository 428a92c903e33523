// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "common/names.h"
#include "trace/names.h"
#include "trace/reader.h"
#include "util/json.h"
#include "util/text.h"

struct dump {
	struct ktr_reader *reader;
	struct json_writer *json; /* NULL for text */
};

static void put_number(struct dump *dump, const char *name, uint64_t value, enum ktr_format format)
{
	if (dump->json && format == KTR_FORMAT_SIGNED)
		json_put_int(dump->json, name, (int64_t)value);
	else if (dump->json)
		json_put_uint(dump->json, name, value);
	else if (format == KTR_FORMAT_SIGNED)
		printf(" %s=%" PRId64, name, (int64_t)value);
	else if (!value || (format == KTR_FORMAT_UNSIGNED && value < 1ULL << 40))
		printf(" %s=%" PRIu64, name, value);
	else
		printf(" %s=%#" PRIx64, name, value);
}

static void put_text(struct dump *dump, const char *name, const char *text)
{
	if (dump->json) {
		json_put_text(dump->json, name, text);
	} else {
		printf(" %s=\"", name);
		print_text(stdout, text);
		putchar('"');
	}
}

static void put_field(struct dump *dump, const struct ktr_field *field,
		      const struct ktr_event *event)
{
	const void *payload = event->payload;
	char comm[KATRA_COMM_SIZE + 1] = "";
	const char *text = NULL;
	uint64_t value;

	if (field->format == KTR_FORMAT_TEXT) {
		memcpy(comm, (const char *)payload + field->offset,
		       MIN(field->size, KATRA_COMM_SIZE));
		put_text(dump, field->name, comm);
		return;
	}
	value = ktr_field_value(field, payload);
	if (field->format == KTR_FORMAT_KEY && !ktr_has_stack(event->kind, event->payload_type))
		text = ktr_string(dump->reader, value);
	if (dump->json || !text)
		put_number(dump, field->name, value, field->format);
	if (text)
		put_text(dump, field->label, text);
}

static void put_frame_json(struct json_writer *json, const struct ktr_frame *frame)
{
	json_begin_object(json, NULL);
	if (frame->module)
		json_put_text(json, "module", frame->module->name);
	JSON_PUT_MEMBER(json, frame, offset);
	if (frame->function)
		json_put_text(json, "function", frame->function);
	if (frame->file)
		json_put_text(json, "file", frame->file);
	if (frame->line)
		JSON_PUT_MEMBER(json, frame, line);
	if (frame->inlined)
		json_put_bool(json, "inlined", true);
	json_end_object(json);
}

static void print_frame(const struct ktr_frame *frame)
{
	printf("\n\t");
	print_text(stdout, frame->module ? frame->module->name : "?");
	printf("+%#" PRIx64, frame->offset);
	if (frame->function) {
		putchar(' ');
		print_text(stdout, frame->function);
	}
	if (frame->file) {
		printf(" at ");
		print_text(stdout, frame->file);
	}
	if (frame->file && frame->line)
		printf(":%u", frame->line);
	if (frame->inlined)
		printf(" (inlined)");
}

static void put_stack(struct dump *dump, const struct ktr_event *event)
{
	const struct ktr_stack *stack = event_stack(ktr_dictionary(dump->reader), event);

	if (stack && dump->json) {
		json_put_bool(dump->json, "stack_whole", stack->whole);
		json_begin_array(dump->json, "stack");
		for (size_t i = 0; i < stack->count; i++)
			put_frame_json(dump->json, &stack->frames[i]);
		json_end_array(dump->json);
	} else if (stack) {
		for (size_t i = 0; i < stack->count; i++)
			print_frame(&stack->frames[i]);
		if (!stack->whole)
			printf("\n\t...");
	}
}

static void put_payload(struct dump *dump, const struct ktr_event *event)
{
	const struct ktr_field *fields;
	size_t count = ktr_payload_fields(event->payload_type, &fields);
	struct ktr_gloss gloss = ktr_gloss(event);

	for (size_t i = 0; i < count; i++)
		put_field(dump, &fields[i], event);
	if (gloss.text)
		put_text(dump, gloss.label, gloss.text);
}

static void put_causes(struct dump *dump, const struct ktr_event *event)
{
	if (dump->json) {
		json_begin_array(dump->json, "causes");
		json_put_uint(dump->json, NULL, event->causes[0]);
		if (event->causes[1])
			json_put_uint(dump->json, NULL, event->causes[1]);
		json_end_array(dump->json);
	} else if (event->causes[1]) {
		printf(" causes=[%#" PRIx64 ",%#" PRIx64 "]", event->causes[0], event->causes[1]);
	} else {
		printf(" causes=[%#" PRIx64 "]", event->causes[0]);
	}
}

static void put_resource(struct dump *dump, const struct ktr_event *event)
{
	const char *domain = ktr_domain_name(event->resource.domain);

	if (dump->json) {
		json_begin_object(dump->json, "resource");
		JSON_PUT_MEMBER(dump->json, &event->resource, domain);
		JSON_PUT_MEMBER(dump->json, &event->resource, id);
		json_end_object(dump->json);
	} else if (domain) {
		printf(" resource=%s:%#llx", domain, event->resource.id);
	} else {
		printf(" resource=%u:%#llx", event->resource.domain, event->resource.id);
	}
}

static void put_optional_fields(struct dump *dump, const struct ktr_event *event)
{
	bool is_vulkan = event->payload_type == KATRA_PAYLOAD_VULKAN;

	if (is_vulkan && event->kind != KATRA_KIND_D3D12 && ktr_vulkan_call_name(event->call))
		put_text(dump, "call", ktr_vulkan_call_name(event->call));
	if (event->call && (dump->json || (!is_vulkan && event->kind != KATRA_KIND_D3D12)))
		put_number(dump, "call_index", event->call, KTR_FORMAT_UNSIGNED);
	if (event->span)
		put_number(dump, "span", event->span, KTR_FORMAT_HEX);
	if (event->flags & KATRA_HAS_REQUEST)
		put_number(dump, "request", event->request, KTR_FORMAT_UNSIGNED);
	if (event->flags & KATRA_HAS_CAUSES)
		put_causes(dump, event);
	if (event->flags & KATRA_HAS_RESOURCE)
		put_resource(dump, event);
	if (event->flags & KATRA_HAS_ESTIMATE) {
		put_number(dump, "cost_ns", event->estimate.cost_ns, KTR_FORMAT_UNSIGNED);
		put_number(dump, "confidence", event->estimate.confidence, KTR_FORMAT_UNSIGNED);
	}
}

static void print_json(struct dump *dump, const struct ktr_event *event)
{
	static const char *const origins[] = { "user", "kernel", "recorder" };
	const struct ktr_thread *thread = ktr_thread(dump->reader, event->tid);
	struct json_writer *json = dump->json;

	json_begin_document(json, stdout, JSON_SPACED);
	json_put_uint(json, "ts_ns", event->time);
	json_put_int(json, "cpu", event->cpu == KTR_NO_CPU ? -1 : event->cpu);
	JSON_PUT_MEMBER(json, event, pid);
	JSON_PUT_MEMBER(json, event, tid);
	json_put_text(json, "kind", ktr_event_name(event->kind, event->call));
	json_put_text(json, "phase", ktr_phase_name(event->phase));
	json_put_text(json, "origin", origins[event->origin]);
	if (thread)
		put_text(dump, "thread", thread->name);
	put_optional_fields(dump, event);
	put_text(dump, "payload_type", ktr_payload_name(event->payload_type) ?: "unknown");
	json_begin_object(json, "payload");
	put_payload(dump, event);
	json_end_object(json);
	put_stack(dump, event);
	json_end_document(json);
}

static void print_line(struct dump *dump, const struct ktr_event *event)
{
	const struct ktr_thread *thread = ktr_thread(dump->reader, event->tid);
	const char *name = event->tid == KATRA_TID_OTHER ? "(other)" : event->tid ? "?" : "-";

	name = thread ? thread->name : name;
	printf("%llu.%09llu ", event->time / NS_PER_S, event->time % NS_PER_S);
	printf(event->cpu == KTR_NO_CPU ? "  - " : "%3u ", event->cpu);
	printf("%*s", KATRA_COMM_SIZE - 1 - (int)strlen(name), "");
	print_text(stdout, name);
	printf(" %-7d %-20s %-7s", (int)event->tid, ktr_event_name(event->kind, event->call),
	       ktr_phase_name(event->phase));
	put_payload(dump, event);
	put_optional_fields(dump, event);
	put_stack(dump, event);
	putchar('\n');
}

static int run(int argc, char **argv)
{
	struct name_options names = { 0 };
	struct json_writer json;
	struct dump dump = { .json = json_and_name_options(argc, argv, &names) ? &json : NULL };
	const char *path = input_path(only_operand(argc, argv, "trace"));
	const struct ktr_event *event;
	struct error error;

	dump.reader = open_with_names(path, &names, &error);
	if (!dump.reader)
		return failure(&error);
	while (!ferror(stdout) && (event = ktr_next(dump.reader)))
		(dump.json ? print_json : print_line)(&dump, event);
	warn_if_partial(dump.reader, path);
	ktr_close(dump.reader);
	return EXIT_SUCCESS;
}

const struct command dump_command = {
	.name = "dump",
	.summary = "print every event of a trace",
	.usage = "[--json] [OPTION]... FILE",
	.help = "Prints the events in time order, one a line: the time in seconds of CLOCK_MONOTONIC,\n"
		"the CPU, the thread's name and id, the kind, the phase and the fields. An event's\n"
		"call stack follows it, a line for each function, the innermost first.\n"
		"\n"
		"  --json  a JSON object for each event\n" NAME_HELP,
	.run = run,
};
