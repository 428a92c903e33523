// SPDX-License-Identifier: MIT
#include "emit.h"

#include <string.h>

/* An object that the layer does not know, such as a swapchain's image, has the id 0. */
static struct katra_resource if_known(struct katra_resource resource)
{
	return resource.id ? resource : NO_RESOURCE;
}

void emit_payload(unsigned int kind, struct katra_resource resource, uint64_t cause,
		  enum katra_payload_type type, const void *payload)
{
	katra_write_event(&(struct katra_event){
		.kind = kind,
		.causes = { cause },
		.resource = if_known(resource),
		.payload_type = type,
		.payload = payload,
	});
}

void emit_named(unsigned int kind, enum katra_phase phase, uint64_t span,
		struct katra_resource resource, const char *name, int64_t value)
{
	struct katra_named_payload named = { .value = value };

	if (name && *name)
		named.key = katra_write_string(name, strlen(name));
	katra_write_event(&(struct katra_event){
		.kind = kind,
		.phase = phase,
		.span = span,
		.resource = if_known(resource),
		.payload_type = KATRA_PAYLOAD_NAMED,
		.payload = &named,
	});
}

void call_write(const struct call *call, enum katra_phase phase,
		const union katra_vulkan_view *values)
{
	katra_write_event(&(struct katra_event){
		.kind = call->kind,
		.phase = phase,
		.span = call->span,
		.resource = if_known(call->resource),
		.payload_type = KATRA_PAYLOAD_VULKAN,
		.payload = values,
	});
}
