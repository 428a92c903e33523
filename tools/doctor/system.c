// SPDX-License-Identifier: MIT
#include "system.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "util/files.h"

enum family system_family(void)
{
	/* SteamOS is like Arch, and so comes first. */
	static const struct {
		const char *id;
		enum family family;
	} families[] = {
		{ "steamos", FAMILY_READ_ONLY }, { "bazzite", FAMILY_READ_ONLY },
		{ "debian", FAMILY_DEBIAN },	 { "ubuntu", FAMILY_DEBIAN },
		{ "fedora", FAMILY_FEDORA },	 { "arch", FAMILY_ARCH },
		{ "suse", FAMILY_SUSE },
	};
	const char *path = getenv("FLATPAK_ID") ? "/run/host/os-release" : "/etc/os-release";

	if (path_exists("/run/ostree-booted"))
		return FAMILY_READ_ONLY;
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (has_line(path, "ID", families[i].id))
			return families[i].family;
	return FAMILY_OTHER;
}

/* Only that brings other projects' licences. */
bool came_as_archive(void)
{
	char *prefix = install_prefix();
	bool archive = path_exists("%s/share/doc/katra/third-party", prefix);

	free(prefix);
	return archive;
}

const char *kernel_release(void)
{
	static struct utsname names;

	uname(&names);
	return names.release;
}

bool kernel_needs_clang(void)
{
	return has_line("/proc/version", "", "clang version");
}

bool path_exists(const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	return !access(path, F_OK);
}
