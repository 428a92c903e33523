// SPDX-License-Identifier: MIT
#include "record/launch/environment.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <katra/shared.h>

#include "record/launch/alias.h"
#include "record/session/groups.h"
#include "util/alloc.h"
#include "util/files.h"

#define PRELOAD "libkatra-preload.so"
#define WITHOUT_PRELOAD "record without it, with --events -file,-sync,-wine"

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

/*
 * The layer is implicit: Steam's containers import those, and drop VK_LAYER_PATH. It goes nearest
 * to the driver, unless gamescope's layer would then hide the game's present mode from it.
 */
static void enable_vulkan_layer(const char *prefix)
{
	static const char implied[] = "/usr/local/share:/usr/share";
	const char *others = getenv("XDG_DATA_DIRS");
	char *data = xasprintf("%s/share/katra", prefix);

	if (getenv("ENABLE_GAMESCOPE_WSI"))
		set_variable("XDG_DATA_DIRS",
			     xasprintf("%s:%s", data, others && *others ? others : implied));
	else
		append_path("XDG_DATA_DIRS", implied, data);
	set_variable("KATRA_VULKAN", xstrdup("1"));
	free(data);
}

/*
 * AddressSanitizer refuses to start behind a preload unless told that it may. The preload says so
 * too, but a program's own __asan_default_options() overrides that. The user's options come last.
 */
static void appease_asan(void)
{
	const char *present = getenv("ASAN_OPTIONS");

	set_variable("ASAN_OPTIONS",
		     xasprintf("verify_asan_link_order=0%s%s", present ? ":" : "", present ?: ""));
}

/*
 * ld.so complains on stderr of a preload of the wrong class, so each program must be led to its
 * own: by $PLATFORM, for which the tree has links. LD_PRELOAD cannot hold a path with a space, so
 * such a tree gets an alias. Failing that it goes on the search path, where a wrong class is passed
 * over in silence, but which Steam's container and many a game's script replace.
 */
static void add_preload(const char *prefix)
{
	char *alias = strchr(prefix, ' ') ? folder_alias(prefix) : NULL;
	bool searched = strchr(alias ?: prefix, ' ');
	char *path =
		xasprintf("%s/lib/katra/$PLATFORM%s", alias ?: prefix, searched ? "" : "/" PRELOAD);
	const char *present = getenv("LD_PRELOAD");

	appease_asan();
	if (searched)
		append_path("LD_LIBRARY_PATH", "", path);
	/* A second copy, under a recorder further up, would record each call twice. */
	if (!present || !strstr(present, PRELOAD))
		append_path("LD_PRELOAD", "", searched ? PRELOAD : path);
	free(path);
	free(alias);
}

/* Steam's container gets each preload and layer by itself, and all of /usr or a Flatpak's /app. */
static void share_dlls_with_steam(const char *prefix)
{
	static const char *const libdirs[] = { "lib", "lib32" };

	for (size_t i = 0; i < ARRAY_SIZE(libdirs); i++) {
		char *dll = xasprintf("%s/%s/katra/katra.dll", prefix, libdirs[i]);

		if (strncmp(dll, "/usr/", 5) != 0 && strncmp(dll, "/app/", 5) != 0 &&
		    !access(dll, R_OK))
			append_path("PRESSURE_VESSEL_FILESYSTEMS_RO", "", dll);
		free(dll);
	}
}

static int enable_preload(const char *prefix, struct error *error)
{
	char *folder = xasprintf("%s/lib/katra", prefix);
	char *library = xasprintf("%s/" PRELOAD, folder);
	int result = 0;

	if (strpbrk(folder, ":;"))
		result = fail(error,
			      "cannot preload %s: ld.so takes no path with ':' or ';'; "
			      "move katra, or " WITHOUT_PRELOAD,
			      library);
	else if (access(library, R_OK))
		result = fail(error,
			      "cannot preload %s: %s; install katra again, or " WITHOUT_PRELOAD,
			      library, strerror(errno));
	else
		add_preload(prefix);
	free(library);
	free(folder);
	return result;
}

int environment_prepare(const char *variable, uint32_t groups, struct error *error)
{
	char *prefix = install_prefix();
	char *name = xstrndup(variable, strcspn(variable, "="));
	int result = 0;

	/* Those of a recorder further up would win over this one's. */
	unsetenv(KATRA_ENV_TOKEN);
	unsetenv(KATRA_ENV_SHARED);
	set_variable(name, xstrdup(variable + strlen(name) + 1));
	set_variable(KATRA_ENV_GROUPS, groups_format(groups));
	if (groups & (KATRA_GROUP_VULKAN | KATRA_GROUP_GPU | KATRA_GROUP_COMMANDS))
		enable_vulkan_layer(prefix);
	if (groups & GROUPS_OF_PRELOAD)
		result = enable_preload(prefix, error);
	if (groups & KATRA_GROUP_D3D12)
		share_dlls_with_steam(prefix);
	free(name);
	free(prefix);
	return result;
}

bool environment_has_32_bit_shims(void)
{
	char *prefix = install_prefix();
	char *library = xasprintf("%s/lib32/libkatra.so.1", prefix);
	bool built = !access(library, F_OK);

	free(library);
	free(prefix);
	return built;
}
