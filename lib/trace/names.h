/* SPDX-License-Identifier: MIT */
/* The vocabulary's tables, for printing. A look-up gives NULL for an index it does not know. */
#ifndef KATRA_TRACE_NAMES_H
#define KATRA_TRACE_NAMES_H

#include <stddef.h>

#include "trace/event.h"

struct ktr_kind {
	const char *name;
	enum katra_scope scope;
	const char *producer;
};

const struct ktr_kind *ktr_kind(unsigned int kind);
const char *ktr_d3d12_call_name(unsigned int call);
const char *ktr_vulkan_call_name(unsigned int call);
const char *ktr_phase_name(unsigned int phase);
const char *ktr_scope_name(unsigned int scope);
const char *ktr_subsystem_name(unsigned int subsystem);
const char *ktr_promotion_state_name(unsigned int state);
const char *ktr_domain_name(unsigned int domain);
const char *ktr_group_name(unsigned int bit);
const char *ktr_payload_name(unsigned int type);

/* Never NULL: a D3D12 event has its call's name, and an unknown kind is "kind_N". */
const char *ktr_event_name(unsigned int kind, unsigned int call);

/* A word for a number in an event's payload, such as the purpose of a call or a signal's name. */
struct ktr_gloss {
	const char *label, *text; /* the text is NULL if there is none */
};

struct ktr_gloss ktr_gloss(const struct ktr_event *event);

enum ktr_format {
	KTR_FORMAT_UNSIGNED,
	KTR_FORMAT_SIGNED,
	KTR_FORMAT_HEX,
	KTR_FORMAT_KEY, /* of a string */
	KTR_FORMAT_TEXT, /* characters in place, not always terminated */
};

struct ktr_field {
	const char *name;
	const char *label; /* for the text of a key */
	uint8_t payload_type;
	uint8_t offset;
	uint8_t size;
	uint8_t format;
};

/* The bytes of a payload type; 0 for one that is unknown. */
unsigned int ktr_payload_size(unsigned int type);

/* Sets @fields to those of a payload type, and returns how many there are. */
size_t ktr_payload_fields(unsigned int type, const struct ktr_field **fields);

/* The value of a field that is not text; sign-extended if it is signed. */
uint64_t ktr_field_value(const struct ktr_field *field, const void *payload);

#endif
