// SPDX-License-Identifier: MIT
#include "record/launch/alias.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <katra/record.h>

#include "util/alloc.h"

/* Whoever could replace a link would choose the code that a game loads. */
static DIR *open_own_folder(const char *path)
{
	struct stat status;
	int fd;

	mkdir(path, 0755);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && status.st_uid == geteuid() &&
	    !(status.st_mode & (S_IWGRP | S_IWOTH)))
		return fdopendir(fd);
	close(fd);
	return NULL;
}

static void remove_dangling(DIR *links)
{
	const struct dirent *entry;

	while ((entry = readdir(links)))
		if (faccessat(dirfd(links), entry->d_name, F_OK, 0) && errno == ENOENT)
			unlinkat(dirfd(links), entry->d_name, 0);
}

static bool make_link(DIR *links, const char *name, const char *folder)
{
	char present[PATH_MAX];
	ssize_t length;

	if (!symlinkat(folder, dirfd(links), name))
		return true;
	length = readlinkat(dirfd(links), name, present, sizeof(present));
	return length == (ssize_t)strlen(folder) && !memcmp(present, folder, length);
}

/* Not TMPDIR: Steam's containers and Flatpaks share /tmp with the game, and little else. */
char *folder_alias(const char *folder)
{
	char *home = xasprintf("/tmp/katra-links-%u", geteuid()), *path = NULL;
	DIR *links = open_own_folder(home);

	if (links) {
		remove_dangling(links);
		path = xasprintf("%s/%016llx", home,
				 (unsigned long long)katra_hash(folder, strlen(folder)));
		if (!make_link(links, basename(path), folder)) {
			free(path);
			path = NULL;
		}
		closedir(links);
	}
	free(home);
	return path;
}
