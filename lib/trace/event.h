/* SPDX-License-Identifier: MIT */
/* An event as the tools see it: a record unpacked, with where it came from. */
#ifndef KATRA_TRACE_EVENT_H
#define KATRA_TRACE_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <katra/payloads.h>
#include <katra/record.h>
#include <katra/views.h>
#include <katra/vocabulary.h>

/* A program can write any kind with any payload. Only the origin cannot be forged. */
enum ktr_origin {
	KTR_FROM_USER,
	KTR_FROM_KERNEL,
	KTR_FROM_RECORDER,
};

/* The cpu of an event from a spare lane, or of one that concerns no single CPU. */
#define KTR_NO_CPU 0xffffU

union ktr_payload {
#define MEMBER(index, id, name, size) struct katra_##name##_payload as_##name;
	KATRA_PAYLOADS(MEMBER)
#undef MEMBER
	/* The same bytes as as_raw, as_vulkan and as_d3d12, by name. */
	union katra_raw_view raw;
	union katra_vulkan_view vulkan;
	union katra_d3d12_view d3d12;
};

/* Optional fields that the record lacks are zero. */
struct ktr_event {
	uint64_t time; /* CLOCK_MONOTONIC ns */
	uint32_t tid;
	uint32_t pid; /* 0 when unknown */
	uint16_t cpu;
	uint8_t origin;
	uint8_t kind;
	uint8_t call;
	uint8_t phase;
	uint8_t flags; /* KATRA_HAS_* */
	uint8_t payload_type;
	uint16_t payload_size;
	uint64_t span;
	uint64_t request;
	uint64_t causes[2];
	struct katra_resource resource;
	struct katra_estimate estimate;
	/* Readable as a whole union, and valid until the next event is read. */
	const union ktr_payload *payload;
};

/* The process of a thread that the trace places in none is the thread itself. */
static inline uint32_t ktr_process(const struct ktr_event *event)
{
	return event->pid ?: event->tid;
}

/* The event's payload if it has this type, else NULL: KTR_PAYLOAD(event, SWITCH, switch). */
#define KTR_PAYLOAD(event, id, name) \
	((event)->payload_type == KATRA_PAYLOAD_##id ? &(event)->payload->as_##name : NULL)

/* Likewise for a view of it: KTR_VIEW(event, VULKAN, vulkan.gpu_work). */
#define KTR_VIEW(event, id, view) \
	((event)->payload_type == KATRA_PAYLOAD_##id ? &(event)->payload->view : NULL)

/* When a begin's call began. That of a long call in a flood is written only with its end. */
static inline uint64_t ktr_begin_time(const struct ktr_event *event)
{
	const struct katra_file_payload *file = KTR_PAYLOAD(event, FILE, file);
	bool is_transfer =
		event->kind == KATRA_KIND_FILE_READ || event->kind == KATRA_KIND_FILE_WRITE;

	if (!is_transfer || !file || event->phase != KATRA_PHASE_BEGIN ||
	    !(file->flags & KATRA_FILE_LATE) || event->estimate.cost_ns > event->time)
		return event->time;
	return event->time - event->estimate.cost_ns;
}

/* Room for any record. */
union ktr_record {
	struct katra_record header;
	uint64_t words[KATRA_RECORD_MAX / 8];
};

/* Whether a record with this first word holds its optional fields and its payload. */
static inline bool ktr_word_valid(uint32_t word)
{
#define SIZE(index, id, name, size) [index] = (size),
#define FOUR(flags)                                                   \
	KATRA_OPTIONAL_SIZE(flags), KATRA_OPTIONAL_SIZE((flags) + 1), \
		KATRA_OPTIONAL_SIZE((flags) + 2), KATRA_OPTIONAL_SIZE((flags) + 3)
	static const uint8_t payload[32] = { KATRA_PAYLOADS(SIZE) };
	static const uint8_t optional[32] = { FOUR(0),	FOUR(4),  FOUR(8),  FOUR(12),
					      FOUR(16), FOUR(20), FOUR(24), FOUR(28) };
#undef FOUR
#undef SIZE

	return KATRA_WORD_KIND(word) != KATRA_KIND_PAD &&
	       KATRA_WORD_SIZE(word) >= sizeof(struct katra_record) +
						optional[KATRA_WORD_FLAGS(word)] +
						payload[KATRA_WORD_PAYLOAD(word)];
}

/* @body follows the header of a valid record. Leaves time, tid, pid, cpu and origin alone. */
void ktr_event_unpack(struct ktr_event *event, uint32_t word, const uint64_t *body);

/* The reverse. A payload_size of 0 stands for the size of the payload's type. */
void ktr_event_pack(const struct ktr_event *event, union ktr_record *record);

#endif
