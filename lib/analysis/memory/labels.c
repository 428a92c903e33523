// SPDX-License-Identifier: MIT
#include "analysis/memory/labels.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define USAGE_BITS 24

static const char *const type_names[MEM_TYPES] = {
	[MEM_FREE] = "FREE",
	[MEM_UNKNOWN] = "UNKNOWN",
	[MEM_BUFFER] = "BUFFER",
	[MEM_IMAGE_UNKNOWN] = "IMAGE_UNKNOWN",
	[MEM_IMAGE_LINEAR] = "IMAGE_LINEAR",
	[MEM_IMAGE_OPTIMAL] = "IMAGE_OPTIMAL",
	[MEM_TEXTURE1D] = "TEXTURE1D",
	[MEM_TEXTURE2D] = "TEXTURE2D",
	[MEM_TEXTURE3D] = "TEXTURE3D",
};

/* By bit: VkBufferUsageFlagBits, VkImageUsageFlagBits and D3D12_RESOURCE_FLAGS. */
static const char *const buffer_usages[USAGE_BITS] = {
	[0] = "TRANSFER_SRC",
	[1] = "TRANSFER_DST",
	[2] = "UNIFORM_TEXEL",
	[3] = "STORAGE_TEXEL",
	[4] = "UNIFORM",
	[5] = "STORAGE",
	[6] = "INDEX",
	[7] = "VERTEX",
	[8] = "INDIRECT",
	[9] = "CONDITIONAL_RENDERING",
	[10] = "SHADER_BINDING_TABLE",
	[11] = "TRANSFORM_FEEDBACK",
	[12] = "TRANSFORM_FEEDBACK_COUNTER",
	[17] = "DEVICE_ADDRESS",
	[19] = "ACCELERATION_STRUCTURE_INPUT",
	[20] = "ACCELERATION_STRUCTURE",
	[21] = "SAMPLER_DESCRIPTORS",
	[22] = "RESOURCE_DESCRIPTORS",
};

static const char *const image_usages[USAGE_BITS] = {
	"TRANSFER_SRC",
	"TRANSFER_DST",
	"SAMPLED",
	"STORAGE",
	"COLOR_ATTACHMENT",
	"DEPTH_STENCIL_ATTACHMENT",
	"TRANSIENT_ATTACHMENT",
	"INPUT_ATTACHMENT",
};

static const char *const resource_usages[USAGE_BITS] = {
	"RENDER_TARGET",	"DEPTH_STENCIL", "UNORDERED_ACCESS",
	"DENY_SHADER_RESOURCE", "CROSS_ADAPTER", "SIMULTANEOUS_ACCESS",
};

const char *mem_type_name(enum mem_type type)
{
	return type_names[type];
}

enum mem_type mem_type_of(const char *name)
{
	for (int type = 0; name && type < MEM_TYPES; type++) {
		if (!strcmp(name, type_names[type]))
			return type;
	}
	return MEM_UNKNOWN;
}

static PRINTF_LIKE(3, 4) void append(struct mem_label *label, const char *separator,
				     const char *format, ...)
{
	size_t length = strlen(label->text);
	va_list args;

	if (length + strlen(separator) >= sizeof(label->text))
		return;
	if (length)
		length = stpcpy(label->text + length, separator) - label->text;
	va_start(args, format);
	vsnprintf(label->text + length, sizeof(label->text) - length, format, args);
	va_end(args);
}

struct mem_label mem_usage_label(enum mem_api api, const struct mem_range *range)
{
	const char *const *names = range->type == MEM_BUFFER ? buffer_usages : image_usages;
	struct mem_label label = { "" };
	uint64_t rest = range->usage;

	if (api == MEM_D3D12)
		names = resource_usages;
	for (int bit = 0; bit < USAGE_BITS && range->type != MEM_UNKNOWN; bit++) {
		if (rest >> bit & 1 && names[bit]) {
			append(&label, " ", "%s", names[bit]);
			rest &= ~(1ULL << bit);
		}
	}
	if (rest)
		append(&label, " ", "%#" PRIx64, rest);
	return label;
}

struct mem_label mem_pool_label(const struct mem_pool *pool)
{
	struct mem_label label = { "" };

	append(&label, "", "%s", pool->memory_type);
	if (pool->name)
		append(&label, ", ", "pool %.300s", pool->name);
	return label;
}

struct mem_label mem_block_label(const struct mem_cursor *at)
{
	struct mem_label label = mem_pool_label(at->pool);

	append(&label, ", ", "%s%s", at->block->dedicated ? "" : "block ", at->block->id);
	return label;
}

struct mem_label mem_origin_label(const struct mem_map *map)
{
	const char *parts[] = { map->source, map->gpu, map->moment };
	struct mem_label label = { "" };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (parts[i])
			append(&label, ", ", "%s", parts[i]);
	}
	return label;
}
