// SPDX-License-Identifier: MIT
#include "record/gpu/fdinfo.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <katra/record.h>

#include "analysis/gpu/rings.h"
#include "util/macros.h"

struct parser {
	struct drm_usage *usage;
	bool has_client, has_use, has_address;
	uint64_t resident[2], legacy[2]; /* system and video; amdgpu may give both */
	bool has_resident;
};

static const char *after(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) != 0 ? NULL : text + strlen(start);
}

static const struct drm_engine *find_engine(const struct drm_usage *usage, const char *name)
{
	for (size_t i = 0; i < usage->engine_count; i++)
		if (!strcmp(usage->engines[i].name, name))
			return &usage->engines[i];
	return NULL;
}

/* NULL for one that is of no interest. */
static struct drm_engine *engine_named(struct parser *parser, const char *name)
{
	struct drm_usage *usage = parser->usage;
	struct drm_engine *engine;

	if (ring_class_of(name) != RING_DRAWS || strlen(name) >= sizeof(engine->name))
		return NULL;
	parser->has_use = true;
	engine = (struct drm_engine *)find_engine(usage, name);
	if (engine || usage->engine_count == FDINFO_ENGINES)
		return engine;
	engine = &usage->engines[usage->engine_count++];
	memcpy(engine->name, name, strlen(name));
	return engine;
}

static void add_memory(struct parser *parser, uint64_t sums[2], const char *region,
		       const char *value)
{
	bool video = after(region, "vram") || after(region, "local");
	char *unit;
	uint64_t bytes = MIN(strtoull(value, &unit, 10), UINT64_MAX >> 20);

	bytes <<= strstr(unit, "KiB") ? 10 : strstr(unit, "MiB") ? 20 : 0;
	if (video || after(region, "gtt") || after(region, "system") || after(region, "memory"))
		sums[video] = add_capped(sums[video], bytes);
	parser->has_use = true;
}

static void take_pair(struct parser *parser, const char *key, const char *value)
{
	uint64_t number = strtoull(value, NULL, 10);
	struct drm_usage *usage = parser->usage;
	struct drm_engine *engine;

	if (!strcmp(key, "client-id")) {
		usage->client = number;
		parser->has_client = true;
	} else if (!strcmp(key, "pdev") || (!strcmp(key, "driver") && !parser->has_address)) {
		usage->device = (uint32_t)katra_hash(value, strlen(value)) ?: 1;
		parser->has_address = !strcmp(key, "pdev");
	} else if (after(key, "resident-")) {
		add_memory(parser, parser->resident, after(key, "resident-"), value);
		parser->has_resident = true;
	} else if (after(key, "memory-")) {
		add_memory(parser, parser->legacy, after(key, "memory-"), value);
	}
	if ((engine = engine_named(parser, after(key, "engine-"))))
		engine->busy_ns = number;
	if ((engine = engine_named(parser, after(key, "cycles-"))))
		engine->cycles = number;
	if ((engine = engine_named(parser, after(key, "total-cycles-"))))
		engine->total_cycles = number;
}

bool fdinfo_parse(const char *text, struct drm_usage *usage)
{
	struct parser parser = { usage };
	const uint64_t *bytes;

	*usage = (struct drm_usage){ 0 };
	for (; *text; text += strcspn(text, "\n"), text += !!*text) {
		char line[128], key[48], value[64];

		snprintf(line, sizeof(line), "%.*s", (int)MIN(strcspn(text, "\n"), 127), text);
		if (sscanf(line, "drm-%47[^: \t]: %63[^\n]", key, value) == 2)
			take_pair(&parser, key, value);
	}
	bytes = parser.has_resident ? parser.resident : parser.legacy;
	usage->system_bytes = bytes[0];
	usage->video_bytes = bytes[1];
	return parser.has_client && parser.has_use && usage->device;
}

uint64_t fdinfo_busy_ns(const struct drm_usage *before, const struct drm_usage *after,
			uint64_t period_ns)
{
	static const struct drm_engine unused;
	uint64_t most = 0;

	for (size_t i = 0; i < after->engine_count; i++) {
		const struct drm_engine *now = &after->engines[i];
		const struct drm_engine *then = find_engine(before, now->name) ?: &unused;
		uint64_t total =
			then->total_cycles ? excess(now->total_cycles, then->total_cycles) : 0;

		most = MAX(most, excess(now->busy_ns, then->busy_ns));
		if (total)
			most = MAX(most, to_ns((double)excess(now->cycles, then->cycles) /
					       (double)total * (double)period_ns));
	}
	return MIN(most, period_ns);
}
