// SPDX-License-Identifier: MIT
/* The events that take more than a payload to put together. */
#include <string.h>

#include "process.h"

#define SIZE(index, id, name, size) [index] = (size),
static const uint8_t payload_sizes[32] = { KATRA_PAYLOADS(SIZE) };

void katra_write_event(const struct katra_event *event)
{
	unsigned int type = event->payload_type % ARRAY_SIZE(payload_sizes), flags = KATRA_HAS_SPAN;
	uint64_t rest[(KATRA_OPTIONAL_SIZE(0x1f) + 64) / 8], *at = rest;
	size_t size = payload_sizes[type];

	if (event->request) {
		flags |= KATRA_HAS_REQUEST;
		*at++ = event->request;
	}
	if (event->causes[0] || event->causes[1]) {
		flags |= KATRA_HAS_CAUSES;
		*at++ = event->causes[0];
		*at++ = event->causes[1];
	}
	if (event->resource.id || event->resource.domain) {
		flags |= KATRA_HAS_RESOURCE;
		*at++ = event->resource.id;
		*at++ = event->resource.domain;
	}
	if (event->estimate.cost_ns || event->estimate.confidence) {
		flags |= KATRA_HAS_ESTIMATE;
		*at++ = event->estimate.cost_ns;
		*at++ = event->estimate.confidence;
	}
	if (event->payload)
		memcpy(at, event->payload, size);
	else
		memset(at, 0, size);
	size += sizeof(struct katra_record) + KATRA_OPTIONAL_SIZE(flags);
	katra_write(KATRA_WORD(event->kind & 0x3fff, 0, event->phase & 3, type, size, flags),
		    event->span, rest);
	if (type == KATRA_PAYLOAD_PRESENT && event->phase != KATRA_PHASE_END)
		frame_begins(event->kind == KATRA_KIND_PRESENT);
}

uint64_t katra_write_text(unsigned int kind, enum katra_phase phase, const char *name,
			  int64_t value)
{
	uint64_t span = phase == KATRA_PHASE_BEGIN ? katra_span_id() : 0;
	struct katra_named_payload named = { .value = value };
	uint64_t key = 0;

	/* If the name was dropped, that drop has been counted for the event. */
	if (!name || send_string(name, strlen(name), &key)) {
		named.key = key;
		katra_write_named(kind, phase, span, &named);
	}
	return span;
}

void katra_write_frame(void)
{
	struct katra_present_payload present = {
		.frame = __atomic_fetch_add(&process.frames, 1, __ATOMIC_RELAXED),
		.present_mode = KATRA_PRESENT_IMMEDIATE,
	};

	katra_write_present(KATRA_KIND_PRESENT, KATRA_PHASE_INSTANT, 0, &present);
	frame_begins(true);
}
