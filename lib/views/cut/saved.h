/* SPDX-License-Identifier: MIT */
/* An event that outlasts the chunk it came in. */
#ifndef KATRA_CUT_SAVED_H
#define KATRA_CUT_SAVED_H

#include <string.h>

#include "trace/names.h"
#include "trace/reader.h"
#include "util/alloc.h"

struct saved {
	struct ktr_event event; /* its payload pointer is stale */
	union ktr_payload payload;
	char *text; /* of its key, or NULL; the holder frees it */
	uint64_t order;
};

/* Where a payload has its key of a text, if it has one. */
static inline uint64_t *payload_key(unsigned int type, union ktr_payload *payload)
{
	const struct ktr_field *field;

	for (size_t left = ktr_payload_fields(type, &field); left; left--, field++)
		if (field->format == KTR_FORMAT_KEY)
			return (uint64_t *)payload + field->offset / sizeof(uint64_t);
	return NULL;
}

/* Keeps of the payload what this version knows of it. */
static inline struct saved save_event(struct ktr_reader *reader, const struct ktr_event *event)
{
	struct saved saved = { *event };
	const uint64_t *key = payload_key(event->payload_type, &saved.payload);
	const char *text;

	saved.event.payload_size = ktr_payload_size(event->payload_type);
	memcpy(&saved.payload, event->payload, saved.event.payload_size);
	text = key && *key ? ktr_string(reader, *key) : NULL;
	saved.text = text ? xstrdup(text) : NULL;
	return saved;
}

typedef void saved_visitor(void *context, struct saved *saved);

#endif
