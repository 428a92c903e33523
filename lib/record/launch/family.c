// SPDX-License-Identifier: MIT
/* Not every kernel has /proc/PID/task/TID/children, so this goes by each process's parent. */
#include "record/launch/family.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "code/symbols/naming.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/text.h"

/* A stranger stays one, but after a while its pid may be another process's. */
#define STRANGERS_VALID_NS (2 * NS_PER_S)

bool relative_read(pid_t pid, struct relative *relative)
{
	char path[32], text[128], *name, *end;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	read_line(path, text, sizeof(text));
	name = strchr(text, '(');
	end = strrchr(text, ')');
	if (!name || !end || end < name || strlen(end) < sizeof(") S 1"))
		return false;
	*relative = (struct relative){ pid, (pid_t)strtol(end + 4, NULL, 10), end[2] == 'Z' };
	snprintf(relative->name, sizeof(relative->name), "%.*s", (int)(end - name - 1), name + 1);
	return true;
}

bool relative_is_service(const struct relative *relative)
{
	static const char *const starts[] = {
		"wineserver",	"services.exe", "winedevice.exe", "plugplay.exe", "svchost.exe",
		"explorer.exe", "rpcss.exe",	"conhost.exe",	  "wineboot.exe", "winemenubuilder",
		"tabtip.exe",	"Xvfb",		"Xwayland",	  "dbus-daemon",  "dbus-launch",
	};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (!strncmp(relative->name, starts[i], strlen(starts[i])))
			return true;
	return false;
}

static bool is_inherited(const struct family *family, pid_t pid)
{
	for (size_t i = 0; i < family->inherited.count; i++)
		if (family->inherited.items[i] == pid)
			return true;
	return false;
}

/* Puts every process either among the members, for now, or among the @strangers. */
static void list_processes(struct family *family, struct map *strangers)
{
	bool trusted = monotonic_ns() < family->looked_ns + STRANGERS_VALID_NS;
	DIR *proc = opendir("/proc");
	struct relative relative;
	uint64_t pid;

	family->members.count = 0;
	for (const struct dirent *entry; proc && (entry = readdir(proc));) {
		if (!parse_u64(entry->d_name, &pid))
			continue;
		if ((trusted && map_get(&family->strangers, pid)) ||
		    is_inherited(family, (pid_t)pid))
			map_put(strangers, pid, family);
		else if (relative_read((pid_t)pid, &relative))
			*vector_add(&family->members) = relative;
	}
	if (proc)
		closedir(proc);
}

/* Moves the root's descendants to the front, parents first, and returns how many they are. */
static size_t gather_descendants(struct family *family)
{
	struct relative *all = family->members.items;
	pid_t parent = family->root;
	size_t count = 0;

	for (size_t next = 0;; parent = all[next++].pid) {
		for (size_t i = count; i < family->members.count; i++) {
			struct relative found = all[i];

			if (found.parent == parent && strcmp(found.name, NAMER_PROGRAM) != 0) {
				all[i] = all[count];
				all[count++] = found;
			}
		}
		if (next == count)
			return count;
	}
}

void family_look(struct family *family)
{
	struct map strangers = { 0 };
	struct relative root;
	size_t count;

	list_processes(family, &strangers);
	count = gather_descendants(family);
	/* Only a stranger's child is one for certain: a parent may have exited during the look. */
	for (size_t i = count; i < family->members.count; i++) {
		const struct relative *other = &family->members.items[i];

		if (!other->parent || map_get(&strangers, other->parent))
			map_put(&strangers, other->pid, family);
	}
	family->members.count = count;
	if (family->root != getpid() && relative_read(family->root, &root))
		*vector_add(&family->members) = root;
	map_clear(&family->strangers, NULL);
	family->strangers = strangers;
	family->looked_ns = monotonic_ns();
}

static bool has_children(void)
{
	siginfo_t info;

	return !waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WNOTHREAD);
}

void family_start_own(struct family *family)
{
	*family = (struct family){ .root = getpid() };
	/* Such as the tee of `katra record 2> >(tee log)`, which waits for katra to exit. */
	family_look(family);
	for (size_t i = 0; i < family->members.count; i++)
		*vector_add(&family->inherited) = family->members.items[i].pid;
	family->members.count = 0;
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void family_start_at(struct family *family, pid_t root)
{
	*family = (struct family){ .root = root };
}

bool family_is_gone(const struct family *family)
{
	return !has_children() || (family->inherited.count && !family->members.count);
}

void family_free(struct family *family)
{
	free(family->members.items);
	free(family->inherited.items);
	map_clear(&family->strangers, NULL);
}
