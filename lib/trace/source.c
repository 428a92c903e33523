// SPDX-License-Identifier: MIT
#include "trace/source.h"

#include <string.h>

#include "util/macros.h"

static const struct {
	const char *name, *words;
} sources[] = {
	[SOURCE_NONE] = { "none", "no kernel data" },
	[SOURCE_PROC] = { "proc", "kernel data from /proc" },
	[SOURCE_PERF] = { "perf", "kernel data from perf events" },
	[SOURCE_MODULE] = { "module", "kernel data from the module" },
};

const char *source_name(enum source source)
{
	return sources[source].name;
}

bool source_parse(const char *name, enum source *source)
{
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		if (!strcmp(name, sources[i].name)) {
			*source = i;
			return true;
		}
	}
	return false;
}

const char *source_words(enum source source)
{
	return sources[source].words;
}
