// SPDX-License-Identifier: MIT
#include "trace/names.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "util/macros.h"

#define KIND(index, id, name, scope, producer) [index] = { name, KATRA_SCOPE_##scope, producer },
static const struct ktr_kind kinds[] = { KATRA_KINDS(KIND) };

const struct ktr_kind *ktr_kind(unsigned int kind)
{
	return kind < ARRAY_SIZE(kinds) && kinds[kind].name ? &kinds[kind] : NULL;
}

#define NAME(index, id, name) [index] = (name),
#define DEFINE_NAMES(what, table)                                       \
	const char *ktr_##what##_name(unsigned int index)               \
	{                                                               \
		static const char *const names[] = { table(NAME) };     \
                                                                        \
		return index < ARRAY_SIZE(names) ? names[index] : NULL; \
	}

DEFINE_NAMES(d3d12_call, KATRA_D3D12_CALLS)
DEFINE_NAMES(vulkan_call, KATRA_VULKAN_CALLS)
DEFINE_NAMES(phase, KATRA_PHASES)
DEFINE_NAMES(scope, KATRA_SCOPES)
DEFINE_NAMES(subsystem, KATRA_SUBSYSTEMS)
DEFINE_NAMES(promotion_state, KATRA_PROMOTION_STATES)
DEFINE_NAMES(domain, KATRA_DOMAINS)
DEFINE_NAMES(group, KATRA_GROUPS)

const char *ktr_event_name(unsigned int kind, unsigned int call)
{
	static char unknown[256][sizeof("kind_255")];

	kind &= 0xff;
	if (kind == KATRA_KIND_D3D12 && ktr_d3d12_call_name(call))
		return ktr_d3d12_call_name(call);
	if (ktr_kind(kind))
		return kinds[kind].name;
	snprintf(unknown[kind], sizeof(unknown[kind]), "kind_%u", kind);
	return unknown[kind];
}

#define PAYLOAD(index, id, name, size) [index] = { #name, size },
static const struct {
	const char *name;
	unsigned int size;
} payloads[] = { { "none", 0 }, KATRA_PAYLOADS(PAYLOAD) };

const char *ktr_payload_name(unsigned int type)
{
	return type < ARRAY_SIZE(payloads) ? payloads[type].name : NULL;
}

unsigned int ktr_payload_size(unsigned int type)
{
	return type < ARRAY_SIZE(payloads) ? payloads[type].size : 0;
}

#define TYPE(index, id, name, size) TYPE_##name = (index),
enum {
	KATRA_PAYLOADS(TYPE)
};

#define FIELD_SIZE(payload, field) sizeof(((struct katra_##payload##_payload *)0)->field)
#define FIELD(payload, field, offset, format, label) \
	{ #field, label, TYPE_##payload, offset, FIELD_SIZE(payload, field), KTR_FORMAT_##format },
static const struct ktr_field all_fields[] = { KATRA_FIELDS(FIELD) };

size_t ktr_payload_fields(unsigned int type, const struct ktr_field **fields)
{
	const struct ktr_field *end = all_fields + ARRAY_SIZE(all_fields), *at = all_fields;

	while (at < end && at->payload_type != type)
		at++;
	*fields = at;
	while (at < end && at->payload_type == type)
		at++;
	return at - *fields;
}

uint64_t ktr_field_value(const struct ktr_field *field, const void *payload)
{
	uint64_t value = 0, sign = 1ULL << (8 * field->size - 1);
	const char *at = (const char *)payload + field->offset;

	/* A copy of a constant size is one load. */
	if (field->size == sizeof(uint64_t))
		memcpy(&value, at, sizeof(uint64_t));
	else if (field->size == sizeof(uint32_t))
		memcpy(&value, at, sizeof(uint32_t));
	else
		memcpy(&value, at, field->size);
	return field->format == KTR_FORMAT_SIGNED ? (value ^ sign) - sign : value;
}

/* As sigabbrev_np(), which glibc 2.31 lacks. x86 and arm64 number their signals alike. */
static const char *signal_name(uint64_t number)
{
#define SIGNAL(name) [SIG##name] = #name
	static const char *const names[] = {
		SIGNAL(HUP),	SIGNAL(INT),  SIGNAL(QUIT),  SIGNAL(ILL),  SIGNAL(TRAP),
		SIGNAL(ABRT),	SIGNAL(BUS),  SIGNAL(FPE),   SIGNAL(KILL), SIGNAL(USR1),
		SIGNAL(SEGV),	SIGNAL(USR2), SIGNAL(PIPE),  SIGNAL(ALRM), SIGNAL(TERM),
		SIGNAL(STKFLT), SIGNAL(CHLD), SIGNAL(CONT),  SIGNAL(STOP), SIGNAL(TSTP),
		SIGNAL(TTIN),	SIGNAL(TTOU), SIGNAL(URG),   SIGNAL(XCPU), SIGNAL(XFSZ),
		SIGNAL(VTALRM), SIGNAL(PROF), SIGNAL(WINCH), SIGNAL(POLL), SIGNAL(PWR),
		SIGNAL(SYS),
	};

	return number < ARRAY_SIZE(names) ? names[number] : NULL;
}

struct ktr_gloss ktr_gloss(const struct ktr_event *event)
{
	static const char *const purposes[] = {
		[KATRA_CALLS_PEER] = "peer",	   [KATRA_CALLS_RESOLVE] = "resolve",
		[KATRA_CALLS_SEARCH] = "search",   [KATRA_CALLS_YIELD] = "yield",
		[KATRA_CALLS_DEVICE] = "device",   [KATRA_CALLS_FORK] = "fork",
		[KATRA_CALLS_COMMAND] = "command",
	};
	const struct katra_calls_payload *calls = KTR_PAYLOAD(event, CALLS, calls);
	const struct katra_raw_signal *sent = KTR_VIEW(event, RAW, raw.signal);

	if (calls && calls->purpose < ARRAY_SIZE(purposes))
		return (struct ktr_gloss){ "purpose_name", purposes[calls->purpose] };
	if (sent && event->kind == KATRA_KIND_SIGNAL_SEND && sent->number <= UINT8_MAX)
		return (struct ktr_gloss){ "signal_name", signal_name(sent->number) };
	return (struct ktr_gloss){ 0 };
}
