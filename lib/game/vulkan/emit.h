/* SPDX-License-Identifier: MIT */
/* The shapes of event that the layer writes. */
#ifndef KATRA_VULKAN_EMIT_H
#define KATRA_VULKAN_EMIT_H

#include <katra.h>
#include <katra/views.h>
#include <vulkan/vulkan.h>

#define KIND(kind) KATRA_KIND_##kind
#define CALL(kind, call) KATRA_CALL(KATRA_KIND_##kind, KATRA_VULKAN_##call)
#define RESOURCE(in, number) \
	((struct katra_resource){ .id = (number), .domain = KATRA_DOMAIN_##in })
#define NO_RESOURCE RESOURCE(NONE, 0)
#define VIEW(name, ...) (&(union katra_vulkan_view){ .name = { __VA_ARGS__ } })

static inline bool recording(void)
{
	return katra_group_enabled(KATRA_GROUP_VULKAN);
}

static inline bool recording_commands(void)
{
	return katra_group_enabled(KATRA_GROUP_COMMANDS);
}

/* None of these three asks whether a group is on. */
void emit_payload(unsigned int kind, struct katra_resource resource, uint64_t cause,
		  enum katra_payload_type type, const void *payload);
void emit_named(unsigned int kind, enum katra_phase phase, uint64_t span,
		struct katra_resource resource, const char *name, int64_t value);

static inline void emit_values(unsigned int kind, struct katra_resource resource, uint64_t cause,
			       const union katra_vulkan_view *values)
{
	emit_payload(kind, resource, cause, KATRA_PAYLOAD_VULKAN, values);
}

/* A Vulkan call in progress. Its span is 0 if it began while nothing was recording. */
struct call {
	unsigned int kind;
	uint64_t span;
	struct katra_resource resource;
};

void call_write(const struct call *call, enum katra_phase phase,
		const union katra_vulkan_view *values);

static inline struct call call_begin(unsigned int kind, struct katra_resource resource,
				     const union katra_vulkan_view *arguments)
{
	struct call call = { .kind = kind, .resource = resource };

	if (recording()) {
		call.span = katra_span_id();
		call_write(&call, KATRA_PHASE_BEGIN, arguments);
	}
	return call;
}

/* Returns @result, which it also puts in @values. */
static inline VkResult call_end_with(const struct call *call, VkResult result,
				     union katra_vulkan_view *values)
{
	if (call->span && recording()) {
		values->end.result = result;
		call_write(call, KATRA_PHASE_END, values);
	}
	return result;
}

static inline VkResult call_end(const struct call *call, VkResult result)
{
	return call_end_with(call, result, VIEW(end, 0));
}

#endif
