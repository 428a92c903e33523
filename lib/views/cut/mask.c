// SPDX-License-Identifier: MIT
#include "views/cut/mask.h"

#include <stdio.h>
#include <string.h>

#include "trace/census.h"
#include "util/alloc.h"

const char *stand_in(struct map *known, uint64_t key, const char *word)
{
	char *text = map_get(known, key);

	if (!text) {
		text = xasprintf("%s-%zu", word, known->count + 1);
		map_put(known, key, text);
	}
	return text;
}

const char *stand_in_for(struct map *known, const char *text, const char *word)
{
	return stand_in(known, katra_hash(text, strlen(text)), word);
}

/* The analysis knows wineserver and the recorder by how their names start. */
const char *mask_program(struct mask *mask, const char *name)
{
	static const char *const known[] = { "wineserver", "katra",	"WSI swapchain",
					     "dxvk-cs",	   "dxvk-",	"vkd3d_queue",
					     "vkd3d",	   "wined3d_cs" };

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (!strncmp(name, known[i], strlen(known[i])))
			return known[i];
	return stand_in_for(&mask->programs, name, "program");
}

static bool is_path(const struct ktr_event *event, const uint64_t *key)
{
	const struct katra_calls_payload *calls = KTR_PAYLOAD(event, CALLS, calls);

	return event->payload_type == KATRA_PAYLOAD_FILE ||
	       event->payload_type == KATRA_PAYLOAD_SUM ||
	       event->payload_type == KATRA_PAYLOAD_FAULT ||
	       event->kind == KATRA_KIND_LIBRARY_LOAD ||
	       (calls && (const void *)key == &calls->sample);
}

static bool names_program(const struct ktr_event *event)
{
	return event->kind == KATRA_KIND_DIRTY_WRITER || event->kind == KATRA_KIND_GPU_CLIENT ||
	       event->kind == KATRA_KIND_FRAME_SHOWN || event->kind == KATRA_KIND_CPU_USER ||
	       event->kind == KATRA_KIND_DISK_USER;
}

static const char *text_for(struct mask *mask, const struct ktr_event *event, const uint64_t *key,
			    const char *text)
{
	const struct katra_calls_payload *calls = KTR_PAYLOAD(event, CALLS, calls);

	if (calls && (const void *)key == &calls->object)
		return mask_object(mask, calls->purpose, *key, text);
	if (names_program(event) && text)
		return mask_program(mask, text);
	if (is_path(event, key) || map_get(&mask->files, *key))
		return stand_in(&mask->files, *key, "file");
	/* Programs name zones and objects after their assets, and a cgroup may name its user. */
	if (!text || strpbrk(text, "/\\") || event->kind == KATRA_KIND_CPU_THROTTLED)
		return stand_in(&mask->names, *key, "name");
	return text;
}

const char *mask_text(struct mask *mask, const struct ktr_event *event, uint64_t *key,
		      const char *text)
{
	const char *masked = text_for(mask, event, key, text);

	if (masked != text)
		*key = katra_hash(masked, strlen(masked));
	return text ? masked : NULL;
}

static const char *name_for(struct mask *mask, uint32_t flags, const char *name)
{
	if (!name[0] || (flags & KATRA_TASK_KERNEL) ||
	    (flags & (KATRA_TASK_TARGET | KATRA_TASK_DROPPED)) == KATRA_TASK_TARGET)
		return name;
	return mask_program(mask, name);
}

void mask_task(struct mask *mask, uint32_t flags, char name[KATRA_COMM_SIZE])
{
	char old[KATRA_COMM_SIZE] = { 0 };

	memcpy(old, name, sizeof(old) - 1);
	/* An earlier, longer name can lie behind the terminator. */
	memset(name, 0, KATRA_COMM_SIZE);
	snprintf(name, KATRA_COMM_SIZE, "%s", name_for(mask, flags, old));
}

static const char *without_folders(const char *path)
{
	for (const char *slash; (slash = strpbrk(path, "/\\"));)
		path = slash + 1;
	return path;
}

struct ktr_module mask_module(struct mask *mask, const struct ktr_module *module)
{
	struct ktr_module masked = *module;

	masked.path = without_folders(module->path);
	/* That of JIT code has the user's id. */
	if (module->type == KTR_MODULE_JIT)
		masked.id = stand_in(&mask->processes, (uintptr_t)module, "process");
	return masked;
}

/* Scripts' functions, and some compilers' lambdas, are named after their files. */
static bool holds_path(const char *function)
{
	const size_t length = strlen("operator");

	for (const char *at = function; (at = strpbrk(at, "/\\")); at++)
		if (*at != '/' || (size_t)(at - function) < length ||
		    strncmp(at - length, "operator", length) != 0)
			return true;
	return false;
}

struct ktr_location mask_location(struct mask *mask, struct ktr_location location)
{
	if (location.file)
		location.file = without_folders(location.file);
	if (location.function && holds_path(location.function))
		location.function =
			stand_in(&mask->functions, (uintptr_t)location.function, "function");
	return location;
}

bool mask_keeps_property(const char *name)
{
	static const char *const harmless[] = { "katra",
						"machine",
						"kernel_release",
						"arch",
						"cpus",
						"kernel",
						"groups",
						"clock",
						"floods",
						"missing_sources",
						CENSUS_FACTS_PROPERTY };

	for (size_t i = 0; i < ARRAY_SIZE(harmless); i++)
		if (!strcmp(name, harmless[i]))
			return true;
	return false;
}

void mask_free(struct mask *mask)
{
	map_clear(&mask->files, free);
	map_clear(&mask->names, free);
	map_clear(&mask->programs, free);
	map_clear(&mask->functions, free);
	map_clear(&mask->processes, free);
	map_clear(&mask->hosts, free);
	map_clear(&mask->commands, free);
	map_clear(&mask->peers, free);
}
