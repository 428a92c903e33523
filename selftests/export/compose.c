// SPDX-License-Identifier: MIT
/*
 * usage: compose TRACE <LINES
 *
 * Writes a trace with any events at all, for selftests/lib/composer.py. A line is one of:
 *	text TEXT
 *	thread TID PID FLAGS NAME
 *	[open] KIND PAYLOAD TIME TID CPU ORIGIN PHASE SPAN CAUSE DOMAIN ID [FIELD NUMBER]...
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "forge.h"
#include "trace/names.h"
#include "util/macros.h"

static char *rest;

static const char *word(void)
{
	return strsep(&rest, " ") ?: "";
}

static uint64_t number(void)
{
	return strtoull(word(), NULL, 10);
}

static const char *kind_name(unsigned int kind)
{
	return ktr_kind(kind) ? ktr_kind(kind)->name : NULL;
}

static uint8_t index_of(const char *name, const char *(*name_of)(unsigned int))
{
	for (unsigned int index = 0; index < 256; index++) {
		if (name_of(index) && !strcmp(name_of(index), name))
			return index;
	}
	if (strcmp(name, "none") != 0)
		errx(1, "unknown name %s", name);
	return 0;
}

static void set_field(uint8_t type, union ktr_payload *payload)
{
	const char *name = word();
	uint64_t value = number();
	const struct ktr_field *field;

	for (size_t left = ktr_payload_fields(type, &field); left--; field++) {
		if (!strcmp(field->name, name)) {
			memcpy((char *)payload + field->offset, &value,
			       MIN(field->size, sizeof(value)));
			return;
		}
	}
	errx(1, "unknown field %s", name);
}

static void add_event(const char *kind, bool already_open)
{
	union ktr_payload payload;
	struct ktr_event event = { .kind = index_of(kind, kind_name) };

	memset(&payload, 0, sizeof(payload));
	event.payload_type = index_of(word(), ktr_payload_name);
	forge_time = number();
	event.tid = number();
	event.cpu = number();
	event.origin = number();
	event.phase = index_of(word(), ktr_phase_name);
	event.span = number();
	event.causes[0] = number();
	event.resource.domain = index_of(word(), ktr_domain_name);
	event.resource.id = number();
	while (rest)
		set_field(event.payload_type, &payload);
	event.time = forge_time;
	event.payload = &payload;
	if (already_open)
		ktr_write_open_span(forge, &event);
	else
		forge_event(event, payload);
}

static void add_thread(void)
{
	uint32_t tid = number();
	uint32_t pid = number();
	uint32_t flags = number();

	forge_thread(tid, pid, flags, rest ?: "");
}

int main(int argc, char **argv)
{
	char line[8192];

	if (argc != 2)
		errx(2, "usage: compose TRACE <LINES");
	forge_open(argv[1], "yes", "x86_64");
	while (fgets(line, sizeof(line), stdin)) {
		const char *first;

		line[strcspn(line, "\n")] = '\0';
		rest = line;
		first = word();
		if (!strcmp(first, "text"))
			forge_text(rest ?: "");
		else if (!strcmp(first, "thread"))
			add_thread();
		else if (!strcmp(first, "open"))
			add_event(word(), true);
		else
			add_event(first, false);
	}
	forge_close();
	return 0;
}
