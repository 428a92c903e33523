// SPDX-License-Identifier: MIT
/*
 * usage: script TRACE yes|no|perf|proc ARCH MISSING-SOURCES
 *
 * Writes a trace, with or without kernel data, from tab-separated lines of standard input:
 *	thread TID PID FLAGS NAME
 *	name MODULE OFFSET [FUNCTION FILE LINE]...
 *	stack WHOLE [MODULE OFFSET]...
 *	KIND[:CALL] PHASE TIME TID CPU ORIGIN SPAN REQUEST CAUSE CAUSE DOMAIN ID PAYLOAD
 *FIELD=VALUE...
 *
 * A MODULE is three words: PATH ID TYPE. An event that has a stack gets the last one given.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "forge.h"
#include "trace/names.h"

static char *rest;
static uint64_t last_stack;

static char *word(void)
{
	return strsep(&rest, "\t\n") ?: "";
}

static uint64_t number(void)
{
	return strtoull(word(), NULL, 0);
}

static const char *kind_name(unsigned int kind)
{
	return ktr_event_name(kind, 0);
}

static uint8_t look_up(const char *(*name_of)(unsigned int), const char *name)
{
	for (unsigned int i = 0; i < 256; i++)
		if (!strcmp(name_of(i) ?: "", name))
			return i;
	errx(1, "'%s' is not known", name);
}

static void set_field(uint8_t type, union ktr_payload *payload, char *text)
{
	const char *name = strsep(&text, "=");
	const struct ktr_field *field;
	uint64_t value;

	for (size_t left = ktr_payload_fields(type, &field); left && text; left--, field++) {
		if (strcmp(field->name, name) != 0)
			continue;
		value = field->format == KTR_FORMAT_KEY ? forge_text(text) :
							  strtoull(text, NULL, 0);
		if (field->format == KTR_FORMAT_TEXT)
			strncpy((char *)payload + field->offset, text, field->size - 1);
		else
			memcpy((char *)payload + field->offset, &value, field->size);
		return;
	}
	errx(1, "'%s' is no field", name);
}

static void add_event(char *kind)
{
	struct ktr_event event = { .kind = look_up(kind_name, strsep(&kind, ":")) };
	union ktr_payload payload = { 0 };

	event.call = kind ? strtoul(kind, NULL, 0) : 0;
	event.phase = look_up(ktr_phase_name, word());
	forge_time = number();
	event.tid = number();
	event.cpu = number();
	event.origin = number();
	event.span = number();
	event.request = number();
	event.causes[0] = number();
	event.causes[1] = number();
	event.resource.domain = number();
	event.resource.id = number();
	event.payload_type = look_up(ktr_payload_name, word());
	for (char *field; *(field = word());)
		set_field(event.payload_type, &payload, field);
	if (ktr_has_stack(event.kind, event.payload_type))
		payload.as_named.key = last_stack;
	forge_event(event, payload);
}

static void add_thread(void)
{
	uint32_t tid = number(), pid = number(), flags = number();

	forge_thread(tid, pid, flags, word());
}

static struct ktr_module module(void)
{
	struct ktr_module read = { .path = word() };

	read.id = word();
	read.type = number();
	return read;
}

static void add_name(void)
{
	struct ktr_location locations[KTR_INLINED_MAX];
	struct ktr_module in = module();
	uint64_t offset = number();
	size_t count = 0;

	for (; rest && *rest && count < ARRAY_SIZE(locations); count++) {
		locations[count].function = word();
		locations[count].file = word();
		locations[count].line = number();
	}
	symbols_name(&forge_symbols, symbols_module(&forge_symbols, &in), offset, locations, count);
}

static void add_stack(void)
{
	struct ktr_address addresses[KTR_STACK_MAX + 1];
	bool whole = number();
	size_t count = 0;

	for (; rest && *rest && count < ARRAY_SIZE(addresses); count++) {
		struct ktr_module in = module();

		addresses[count].module =
			*in.path ? ktr_write_module(forge, in.path, in.id, in.type) : 0;
		addresses[count].offset = number();
	}
	last_stack = ktr_write_stack(forge, addresses, count, whole);
}

int main(int argc, char **argv)
{
	static char line[1 << 16];

	if (argc != 5)
		errx(2, "usage: script TRACE yes|no|perf|proc ARCH MISSING-SOURCES");
	forge_missing = argv[4];
	forge_open(argv[1], argv[2], argv[3]);
	while ((rest = fgets(line, sizeof(line), stdin))) {
		char *kind = word();

		if (!strcmp(kind, "thread"))
			add_thread();
		else if (!strcmp(kind, "name"))
			add_name();
		else if (!strcmp(kind, "stack"))
			add_stack();
		else
			add_event(kind);
	}
	forge_close();
	return 0;
}
