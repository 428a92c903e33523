// SPDX-License-Identifier: MIT
#include "record/session/folders.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "util/macros.h"

bool folder_is_in_memory(const char *path)
{
	struct statfs system;

	return !statfs(path, &system) &&
	       (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
}

static bool same_folder(const char *left, const char *right)
{
	struct stat a, b;

	return !stat(left, &a) && !stat(right, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void add(struct shared_folders *folders, const char *path, bool in_memory)
{
	if (!path || path[0] != '/' || strlen(path) > SHARED_FOLDER_MAX ||
	    folder_is_in_memory(path) != in_memory)
		return;
	for (size_t i = 0; i < folders->count; i++)
		if (same_folder(folders->paths[i], path))
			return;
	folders->paths[folders->count++] = path;
}

/* Steam's container shares /tmp, but not the others. A write to a mapped file on disk can stall. */
struct shared_folders shared_folders(void)
{
	const char *spares[] = { "/tmp", getenv("XDG_RUNTIME_DIR"), getenv("TMPDIR") };
	struct shared_folders folders = { { "/dev/shm" }, 1 };

	for (size_t i = 0; i < ARRAY_SIZE(spares); i++)
		add(&folders, spares[i], true);
	for (size_t i = 0; i < ARRAY_SIZE(spares); i++)
		add(&folders, spares[i], false);
	return folders;
}
