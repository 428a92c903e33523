/* SPDX-License-Identifier: MIT */
/* An event that outlasts the chunk it came in. */
#ifndef KATRA_TRACE_SAVED_H
#define KATRA_TRACE_SAVED_H

#include <assert.h>
#include <string.h>

#include "trace/names.h"
#include "trace/reader.h"
#include "util/alloc.h"

/* The most keys that a payload has. */
#define PAYLOAD_KEYS_MAX 3

struct saved {
	struct ktr_event event; /* its payload pointer is stale */
	union ktr_payload payload;
	char *texts[PAYLOAD_KEYS_MAX]; /* of its keys, or NULL; the holder calls saved_free() */
	uint64_t order;
};

/* Finds where a payload has its keys of texts, and returns how many there are. */
static inline size_t payload_keys(unsigned int type, union ktr_payload *payload,
				  uint64_t *keys[PAYLOAD_KEYS_MAX])
{
	const struct ktr_field *field;
	size_t count = 0;

	for (size_t left = ktr_payload_fields(type, &field); left; left--, field++) {
		if (field->format != KTR_FORMAT_KEY)
			continue;
		assert(count < PAYLOAD_KEYS_MAX);
		keys[count++] = (uint64_t *)payload + field->offset / sizeof(uint64_t);
	}
	return count;
}

/* Keeps of the payload what this version knows of it. */
static inline struct saved save_event(struct ktr_reader *reader, const struct ktr_event *event)
{
	struct saved saved = { *event };
	uint64_t *keys[PAYLOAD_KEYS_MAX];
	size_t count = payload_keys(event->payload_type, &saved.payload, keys);

	saved.event.payload_size = ktr_payload_size(event->payload_type);
	memcpy(&saved.payload, event->payload, saved.event.payload_size);
	for (size_t i = 0; i < count; i++) {
		const char *text = *keys[i] ? ktr_string(reader, *keys[i]) : NULL;

		saved.texts[i] = text ? xstrdup(text) : NULL;
	}
	return saved;
}

static inline void saved_free(struct saved *saved)
{
	for (size_t i = 0; i < PAYLOAD_KEYS_MAX; i++)
		free(saved->texts[i]);
}

typedef void saved_visitor(void *context, struct saved *saved);

#endif
