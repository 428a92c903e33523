// SPDX-License-Identifier: MIT
#include "capture/environment.h"

#include <stdlib.h>
#include <string.h>

#include <katra/shared.h>

#include "capture/groups.h"
#include "util/alloc.h"
#include "util/files.h"

static void set_variable(const char *name, char *value)
{
	if (setenv(name, value, 1))
		out_of_memory();
	free(value);
}

/* Adds @item to a list of paths. An unset list stands for @implied. */
static void append_path(const char *name, const char *implied, const char *item)
{
	const char *list = getenv(name);

	if (!list || !*list)
		list = implied;
	set_variable(name, xasprintf("%s%s%s", list, *list ? ":" : "", item));
}

/* The layer is implicit: Steam's containers import those, and drop VK_LAYER_PATH. */
static void enable_vulkan_layer(const char *prefix)
{
	char *data = xasprintf("%s/share/katra", prefix);

	append_path("XDG_DATA_DIRS", "/usr/local/share:/usr/share", data);
	set_variable("KATRA_VULKAN", xstrdup("1"));
	free(data);
}

int environment_prepare(const char *variable, uint32_t groups, struct error *error)
{
	char *prefix = install_prefix();
	char *name = xstrndup(variable, strcspn(variable, "="));

	/* Those of a recorder further up would win over this one's. */
	unsetenv(KATRA_ENV_TOKEN);
	unsetenv(KATRA_ENV_SHARED);
	set_variable(name, xstrdup(variable + strlen(name) + 1));
	set_variable("KATRA_GROUPS", groups_format(groups));
	if (groups & (KATRA_GROUP_VULKAN | KATRA_GROUP_GPU | KATRA_GROUP_COMMANDS))
		enable_vulkan_layer(prefix);
	free(name);
	free(prefix);
	return 0;
}
