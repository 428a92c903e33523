// SPDX-License-Identifier: MIT
#include "record/drain/properties.h"

#include <argz.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "record/session/groups.h"
#include "trace/join.h"
#include "util/alloc.h"
#include "util/clock.h"

static char *join_words(char *const *words)
{
	size_t size;
	char *text;

	if (argz_create(words, &text, &size))
		out_of_memory();
	argz_stringify(text, size, ' ');
	return text ?: xstrdup("");
}

static struct utsname this_system(void)
{
	struct utsname system = { 0 };

	uname(&system);
	return system;
}

static uint32_t groups_left_empty(enum source source)
{
	if (source == SOURCE_MODULE)
		return 0;
	return GROUPS_OF_MODULE & ~(source ? GROUPS_OF_OBSERVER : 0);
}

char **properties_describe(const struct session *session, char *const *argv)
{
	const struct utsname system = this_system();
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	bool counter = session->options.clock == KATRA_CLOCK_COUNTER;
	uint32_t groups = session->options.groups & ~groups_left_empty(session->source);
	const struct {
		const char *name;
		char *value;
	} known[] = {
		{ "katra", xstrdup(KATRA_VERSION) },
		{ RECORDING_PROPERTY,
		  xasprintf("%llu-%d", (unsigned long long)clock_ns(CLOCK_REALTIME), getpid()) },
		{ "command", join_words(argv) },
		{ "machine",
		  xasprintf("Linux %s, %s, %ld CPUs", system.release, system.machine, cpus) },
		{ "kernel_release", xstrdup(system.release) },
		{ "arch", xstrdup(system.machine) },
		{ "cpus", xasprintf("%u", session->user.nr_cpus) },
		{ "kernel", xstrdup(session->has_module ? "yes" : "no") },
		{ "source", xstrdup(source_name(session->source)) },
		{ "groups", groups_format(groups) },
		{ "missing_sources", xstrdup(session->missing_sources) },
		{ "floods", xstrdup(session->options.every_call ? "single" : "summed") },
		{ "clock", xstrdup(counter ? "counter" : "monotonic") },
	};
	char **properties = xcalloc(2 * ARRAY_SIZE(known) + 1, sizeof(*properties));

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		properties[2 * i] = xstrdup(known[i].name);
		properties[2 * i + 1] = known[i].value;
	}
	return properties;
}

char **properties_set_census(char **properties, const struct census *census)
{
	size_t kept = 0;

	while (properties && properties[kept] &&
	       strcmp(properties[kept], CENSUS_FACTS_PROPERTY) != 0)
		kept += 2;
	for (size_t i = kept; properties && properties[i]; i++)
		free(properties[i]);
	properties = xreallocarray(properties, kept + 5, sizeof(*properties));
	if (census->count) {
		properties[kept++] = xstrdup(CENSUS_FACTS_PROPERTY);
		properties[kept++] = census_format_facts(census);
		properties[kept++] = xstrdup(CENSUS_NAMES_PROPERTY);
		properties[kept++] = census_format_names(census);
	}
	properties[kept] = NULL;
	return properties;
}

void properties_free(char **properties)
{
	for (char **at = properties; at && *at; at++)
		free(*at);
	free(properties);
}

size_t properties_size(char *const *properties)
{
	size_t size = 0;

	for (; *properties; properties++)
		size += strlen(*properties) + 1;
	return size;
}
