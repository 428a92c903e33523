// SPDX-License-Identifier: MIT
#include "trace/event.h"

#include <string.h>

#include "trace/names.h"

/* X(flag, member of struct ktr_event), in the order of a record. */
#define OPTIONAL_FIELDS(X)              \
	X(KATRA_HAS_SPAN, span)         \
	X(KATRA_HAS_REQUEST, request)   \
	X(KATRA_HAS_CAUSES, causes)     \
	X(KATRA_HAS_RESOURCE, resource) \
	X(KATRA_HAS_ESTIMATE, estimate)

void ktr_event_unpack(struct ktr_event *event, uint32_t word, const uint64_t *body)
{
	const uint64_t *at = body;

	event->kind = KATRA_WORD_KIND(word);
	event->call = KATRA_WORD_CALL(word);
	event->phase = KATRA_WORD_PHASE(word);
	event->flags = KATRA_WORD_FLAGS(word);
	event->payload_type = KATRA_WORD_PAYLOAD(word);
#define UNPACK(flag, member)                                       \
	memset(&event->member, 0, sizeof(event->member));          \
	if (event->flags & (flag)) {                               \
		memcpy(&event->member, at, sizeof(event->member)); \
		at += sizeof(event->member) / 8;                   \
	}
	OPTIONAL_FIELDS(UNPACK)
	event->payload = (const union ktr_payload *)at;
	event->payload_size = KATRA_WORD_SIZE(word) - sizeof(struct katra_record) - 8 * (at - body);
}

void ktr_event_pack(const struct ktr_event *event, union ktr_record *record)
{
	static const uint64_t zeros[2];
	size_t size = event->payload_size ?: ktr_payload_size(event->payload_type);
	uint64_t *at = record->words + sizeof(record->header) / 8;
	unsigned int flags = event->flags;

#define PACK(flag, member)                                                                   \
	if ((flags & (flag)) || memcmp(&event->member, zeros, sizeof(event->member)) != 0) { \
		flags |= (flag);                                                             \
		memcpy(at, &event->member, sizeof(event->member));                           \
		at += sizeof(event->member) / 8;                                             \
	}
	OPTIONAL_FIELDS(PACK)
	if (size)
		memcpy(at, event->payload, size);
	size += 8 * (at - record->words);
	record->header.word = KATRA_WORD(event->kind, event->call, event->phase,
					 event->payload_type, size, flags);
	record->header.tid = event->tid;
	record->header.time = event->time;
}
