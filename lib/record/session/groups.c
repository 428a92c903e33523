// SPDX-License-Identifier: MIT
#include "record/session/groups.h"

#include <argz.h>
#include <stdlib.h>
#include <string.h>

#include "trace/names.h"
#include "util/alloc.h"

static uint32_t group_named(const char *name, size_t length)
{
	if (length == 3 && !strncmp(name, "all", length))
		return KATRA_GROUPS_ALL;
	for (unsigned int bit = 0; ktr_group_name(bit); bit++)
		if (strlen(ktr_group_name(bit)) == length &&
		    !strncmp(name, ktr_group_name(bit), length))
			return 1U << bit;
	return 0;
}

int groups_parse(const char *list, uint32_t *groups, struct error *error)
{
	const uint32_t others = GROUPS_OF_PRELOAD & ~KATRA_GROUP_OPENGL;
	uint32_t before = *groups, named = 0;

	if (*list != '+' && *list != '-')
		*groups = KATRA_GROUP_APP;
	do {
		const char *name = list + (*list == '+' || *list == '-');
		size_t length = strcspn(name, ",");
		uint32_t group = group_named(name, length);

		if (!group) {
			char *known = groups_format(KATRA_GROUPS_ALL);

			error_format(error, "'%.*s' is not a group of events; choose among %s",
				     (int)length, name, known);
			free(known);
			return -1;
		}
		*groups = *list == '-' ? *groups & ~group : *groups | group;
		named |= group;
		list = name + length;
	} while (*list++);
	if (before & others && !(*groups & others) && !(named & KATRA_GROUP_OPENGL))
		*groups &= ~KATRA_GROUP_OPENGL;
	return 0;
}

char *groups_format(uint32_t groups)
{
	char *text = NULL;
	size_t size = 0;

	for (unsigned int bit = 0; ktr_group_name(bit); bit++)
		if (groups >> bit & 1 && argz_add(&text, &size, ktr_group_name(bit)))
			out_of_memory();
	argz_stringify(text, size, ',');
	return text ?: xstrdup("");
}
