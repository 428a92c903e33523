// SPDX-License-Identifier: MIT
#include "system.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "util/alloc.h"

bool has_line(const char *path, const char *start, const char *text)
{
	FILE *file = fopen(path, "re");
	bool present = false;
	char *line = NULL;
	size_t room = 0;

	if (!file)
		return false;
	while (!present && getline(&line, &room, file) > 0)
		present = !strncmp(line, start, strlen(start)) && strstr(line, text);
	free(line);
	fclose(file);
	return present;
}

enum family system_family(void)
{
	/* SteamOS is like Arch, and so comes first. */
	static const struct {
		const char *id;
		enum family family;
	} families[] = {
		{ "steamos", FAMILY_STEAMOS }, { "debian", FAMILY_DEBIAN },
		{ "ubuntu", FAMILY_DEBIAN },   { "fedora", FAMILY_FEDORA },
		{ "arch", FAMILY_ARCH },
	};

	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (has_line("/etc/os-release", "ID", families[i].id))
			return families[i].family;
	return FAMILY_OTHER;
}

const char *kernel_release(void)
{
	static struct utsname names;

	uname(&names);
	return names.release;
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

char *shell_word(const char *text)
{
	byte_vector word = {};

	if (!strpbrk(text, " \t\n\"#$&'()*;<>?[\\]`{|}!~"))
		return xstrdup(text);
	bytes_append(&word, "'", 1);
	for (; *text; text++)
		bytes_append(&word, *text == '\'' ? "'\\''" : text, *text == '\'' ? 4 : 1);
	bytes_append(&word, "'", sizeof("'"));
	return (char *)word.items;
}
