// SPDX-License-Identifier: MIT
#include "views/export/describe.h"

#include <inttypes.h>
#include <string.h>

#include "trace/names.h"

/* In these the text names an object, not the event. */
static bool names_object(unsigned int kind)
{
	return kind == KATRA_KIND_VK_NAME || kind == KATRA_KIND_VK_DEVICE ||
	       kind == KATRA_KIND_LIBRARY_LOAD || kind == KATRA_KIND_DIRTY_WRITER ||
	       kind == KATRA_KIND_CPU_THROTTLED || kind == KATRA_KIND_PRESSURE ||
	       kind == KATRA_KIND_CPU_USER || kind == KATRA_KIND_DISK_USER;
}

const char *describe_name(struct ktr_reader *reader, const struct ktr_event *event)
{
	const struct katra_named_payload *named = KTR_PAYLOAD(event, NAMED, named);
	const struct katra_calls_payload *calls = KTR_PAYLOAD(event, CALLS, calls);
	const char *own = NULL;

	if (named && !names_object(event->kind))
		own = ktr_string(reader, named->key);
	else if (calls)
		own = ktr_string(reader, calls->call);
	return own && *own ? own : ktr_event_name(event->kind, event->call);
}

char *describe_frame(const struct ktr_frame *frame)
{
	if (frame->function)
		return xstrdup(frame->function);
	return xasprintf("%s+%#" PRIx64, frame->module ? frame->module->name : "?", frame->offset);
}

static void add_field(struct arguments *arguments, struct ktr_reader *reader,
		      const struct ktr_field *field, const void *payload)
{
	static const enum argument_type types[] = {
		[KTR_FORMAT_UNSIGNED] = ARGUMENT_UNSIGNED,
		[KTR_FORMAT_SIGNED] = ARGUMENT_SIGNED,
		[KTR_FORMAT_HEX] = ARGUMENT_HEX,
		[KTR_FORMAT_KEY] = ARGUMENT_HEX,
	};
	const char *text = NULL, *in_place = (const char *)payload + field->offset;
	uint64_t value = 0;

	if (field->format != KTR_FORMAT_TEXT)
		value = ktr_field_value(field, payload);
	else if (memchr(in_place, '\0', field->size))
		text = in_place;
	else
		return;
	if (field->format == KTR_FORMAT_KEY)
		text = ktr_string(reader, value);
	if (text)
		add_text(arguments, *field->label ? field->label : field->name, text);
	else
		add_number(arguments, field->name, types[field->format], value);
}

static bool same_field(const struct ktr_field *field, const void *a, const void *b)
{
	if (field->format != KTR_FORMAT_TEXT)
		return ktr_field_value(field, a) == ktr_field_value(field, b);
	return !memcmp((const char *)a + field->offset, (const char *)b + field->offset,
		       field->size);
}

static void add_payload(struct arguments *arguments, struct ktr_reader *reader,
			const struct ktr_event *event, const struct ktr_event *begin)
{
	bool comparable = begin && begin->payload_type == event->payload_type;
	const struct ktr_field *fields;
	size_t count = ktr_payload_fields(event->payload_type, &fields), first = arguments->count;

	for (const struct ktr_field *field = fields; count--; field++) {
		if (!comparable || !same_field(field, begin->payload, event->payload))
			add_field(arguments, reader, field, event->payload);
	}
	while (begin && begin->payload_type && first < arguments->count)
		arguments->items[first++].of_end = true;
}

void describe_arguments(struct arguments *arguments, struct ktr_reader *reader,
			const struct ktr_event *event, const struct ktr_event *end)
{
	struct ktr_gloss gloss = ktr_gloss(event);

	add_payload(arguments, reader, event, NULL);
	add_text(arguments, gloss.label, gloss.text);
	if (end)
		add_payload(arguments, reader, end, event);
	if (end && end->tid != event->tid)
		add_number(arguments, "end_tid", ARGUMENT_UNSIGNED, end->tid);
	if (event->payload_type == KATRA_PAYLOAD_VULKAN && event->call != KATRA_VULKAN_OTHER)
		add_text(arguments, "call", ktr_vulkan_call_name(event->call));
	if (event->flags & KATRA_HAS_REQUEST)
		add_number(arguments, "request", ARGUMENT_UNSIGNED, event->request);
	if (event->flags & KATRA_HAS_RESOURCE) {
		add_text(arguments, "resource_type", ktr_domain_name(event->resource.domain));
		add_number(arguments, "resource", ARGUMENT_HEX, event->resource.id);
	}
	if (event->flags & KATRA_HAS_ESTIMATE) {
		add_number(arguments, "cost_ns", ARGUMENT_UNSIGNED, event->estimate.cost_ns);
		add_number(arguments, "confidence", ARGUMENT_UNSIGNED, event->estimate.confidence);
	}
}
