// SPDX-License-Identifier: MIT
#include "record/launch/inspect.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include <katra/vocabulary.h>

#include "record/launch/environment.h"
#include "trace/census.h"
#include "util/files.h"

/* How the name of a mapped file starts, and what it shows. A Windows name may be in any case. */
static const struct {
	const char *start;
	uint32_t fact;
} telling_files[] = {
	{ "/libkatra-preload.so", FACT_PRELOAD },
	{ "/libkatra-vulkan.so", FACT_LAYER },
	{ "/ntdll.so", FACT_WINE },
	{ "/libvulkan.so", FACT_VULKAN },
	{ "/libGL.so", FACT_OPENGL },
	{ "/libGLX.so", FACT_OPENGL },
	{ "/libEGL.so", FACT_OPENGL },
	{ "/opengl32.dll", FACT_OPENGL },
	{ "/ddraw.dll", FACT_DIRECT3D },
	{ "/d3d8.dll", FACT_DIRECT3D },
	{ "/d3d9.dll", FACT_DIRECT3D },
	{ "/dxgi.dll", FACT_DIRECT3D },
};

static FILE *open_entry(pid_t pid, const char *entry)
{
	char path[48];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, entry);
	return fopen(path, "re");
}

static bool starts_with(const char *text, const char *start)
{
	return !strncasecmp(text, start, strlen(start));
}

static uint32_t read_mappings(pid_t pid, const struct session *session)
{
	/* The way to a file may have led through a link. */
	const char *ring = session->has_module ? KATRA_DEVICE : basename(session_path(session));
	FILE *maps = open_entry(pid, "maps");
	uint32_t facts = FACT_STATIC;
	char *line = NULL;
	size_t room = 0;

	if (!maps)
		return FACT_UNREADABLE;
	while (getline(&line, &room, maps) > 0) {
		const char *name = strrchr(line, '/');

		if (!name)
			continue;
		if (starts_with(name, "/ld-"))
			facts &= ~FACT_STATIC;
		if (strstr(line, ring))
			facts |= FACT_JOINED;
		for (size_t i = 0; i < ARRAY_SIZE(telling_files); i++)
			if (starts_with(name, telling_files[i].start))
				facts |= telling_files[i].fact;
	}
	free(line);
	fclose(maps);
	return facts;
}

/* As it was at the exec, which is when the shims read it. */
static uint32_t read_environment(pid_t pid, const struct session *session)
{
	uint32_t facts = FACT_NO_VARIABLES | FACT_NO_LD_PRELOAD;
	FILE *variables = open_entry(pid, "environ");
	bool enabled = false, disabled = false, listed = false;
	char *text = NULL;
	size_t room = 0;

	if (!variables)
		return FACT_UNREADABLE;
	while (getdelim(&text, &room, '\0', variables) > 0) {
		if (!strcmp(text, session->variable) || !strcmp(text, KATRA_ENV_IDLE "=1"))
			facts &= ~FACT_NO_VARIABLES;
		if (starts_with(text, "LD_PRELOAD=") && strstr(text, "libkatra-preload"))
			facts &= ~FACT_NO_LD_PRELOAD;
		enabled |= !strcmp(text, "KATRA_VULKAN=1");
		disabled |= starts_with(text, "KATRA_VULKAN_DISABLE=") ||
			    starts_with(text, "VK_IMPLICIT_LAYER_PATH=");
		listed |= starts_with(text, "XDG_DATA_DIRS=") && strstr(text, "/share/katra");
	}
	free(text);
	fclose(variables);
	return facts | (enabled && listed && !disabled ? 0 : FACT_LAYER_OFF);
}

static bool is_32_bit(pid_t pid)
{
	FILE *program = open_entry(pid, "exe");
	char ident[EI_NIDENT] = "";

	if (!program)
		return false;
	if (fread(ident, sizeof(ident), 1, program) != 1)
		ident[EI_CLASS] = ELFCLASSNONE;
	fclose(program);
	return ident[EI_CLASS] == ELFCLASS32;
}

/* The folder has the process's effective user, also where the files in it are root's. */
static bool is_other_users(pid_t pid)
{
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", pid);
	return !stat(path, &status) && status.st_uid != geteuid();
}

static bool misses_file(pid_t pid, const char *file)
{
	char *path = xasprintf("/proc/%d/root%s", pid, file);
	bool missing = access(path, F_OK) && errno == ENOENT;

	free(path);
	return missing;
}

/* The arguments appear at the end of an exec, and go at the start of an exit. */
static bool is_settled(const struct relative *process)
{
	struct relative now;
	char path[32], text[2];

	snprintf(path, sizeof(path), "/proc/%d/cmdline", process->pid);
	return read_line(path, text, sizeof(text)) && relative_read(process->pid, &now) &&
	       !strcmp(now.name, process->name);
}

static bool group_is_off(uint32_t facts, uint32_t groups)
{
	return (facts & FACT_VULKAN && !(groups & KATRA_GROUP_VULKAN)) ||
	       (facts & FACT_OPENGL && !(groups & KATRA_GROUP_OPENGL));
}

bool inspect(const struct relative *process, const struct session *session, uint32_t *facts)
{
	pid_t pid = process->pid;

	if (!is_settled(process))
		return false;
	*facts = read_mappings(pid, session) | read_environment(pid, session);
	if (is_32_bit(pid) && !environment_has_32_bit_shims())
		*facts |= FACT_NO_32_BIT_SHIMS;
	if (is_other_users(pid))
		*facts |= FACT_OTHER_USER;
	if (misses_file(pid, session_path(session)))
		*facts |= session->has_module ? FACT_NO_DEVICE : FACT_NO_SHM;
	if (group_is_off(*facts, session->options.groups))
		*facts |= FACT_GROUP_OFF;
	return is_settled(process);
}
