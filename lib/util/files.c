// SPDX-License-Identifier: MIT
#include "util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"

bool read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = -1;

	if (fd >= 0) {
		length = read(fd, text, size - 1);
		close(fd);
	}
	text[MAX(length, 0)] = 0;
	return length > 0;
}

bool read_line(const char *path, char *line, size_t size)
{
	bool found = read_text(path, line, size);

	line[strcspn(line, "\n")] = 0;
	return found;
}

bool read_field(const char *path, const char *start, char *rest, size_t size)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t room = 0;
	bool found = false;

	if (!file)
		return false;
	while (!found && getline(&line, &room, file) > 0)
		found = !strncmp(line, start, strlen(start));
	if (found)
		snprintf(rest, size, "%.*s", (int)strcspn(line + strlen(start), "\n"),
			 line + strlen(start));
	free(line);
	fclose(file);
	return found;
}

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

bool read_at(int fd, void *data, size_t size, size_t offset)
{
	return pread(fd, data, size, (off_t)offset) == (ssize_t)size;
}

bool write_at(int fd, const void *data, size_t size, size_t offset)
{
	return pwrite(fd, data, size, (off_t)offset) == (ssize_t)size;
}

char *folder_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? xstrndup(path, slash + 1 - path) : xstrdup("./");
}

char *absolute_path(const char *path)
{
	char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
	char *whole = xasprintf("%s%s%s", folder ?: "", folder ? "/" : "", path);

	free(folder);
	return whole;
}

char *draft_beside(const char *path)
{
	char *folder = folder_of(path);
	char *draft =
		xasprintf("%s.katra-%d-%llu", folder, gettid(), (unsigned long long)monotonic_ns());

	free(folder);
	return draft;
}

int replace_file(const char *path, const void *data, size_t size)
{
	char *draft = draft_beside(path);
	int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	int cause = fd < 0 ? errno : 0;

	/* A short write sets none. */
	errno = ENOSPC;
	if (fd >= 0 && (!write_at(fd, data, size, 0) || rename(draft, path))) {
		cause = errno;
		unlink(draft);
	}
	if (fd >= 0)
		close(fd);
	free(draft);
	return cause;
}

bool is_capable_terminal(int fd)
{
	return isatty(fd) && strcmp(getenv("TERM") ?: "", "dumb") != 0;
}

bool is_device_path(const char *path)
{
	return !strncmp(path, "/dev/", strlen("/dev/")) &&
	       strncmp(path, "/dev/shm/", strlen("/dev/shm/")) != 0;
}

char *install_prefix(void)
{
	char path[PATH_MAX];

	if (!realpath("/proc/self/exe", path) &&
	    !realpath((const char *)getauxval(AT_EXECFN), path))
		return xstrdup("/usr/local");
	return xstrdup(dirname(dirname(path)));
}

void remove_abandoned(const char *pattern, size_t offset, uint32_t magic)
{
	glob_t found;

	if (glob(pattern, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		int fd = open(found.gl_pathv[i], O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
		struct flock holder = { F_WRLCK };
		uint32_t word;

		if (fd < 0)
			continue;
		/* One that is in use is not even read: its owner may be watching for that. */
		if (!fcntl(fd, F_GETLK, &holder) && holder.l_type == F_UNLCK &&
		    pread(fd, &word, sizeof(word), (off_t)offset) == sizeof(word) &&
		    word == magic && !fcntl(fd, F_SETLK, &(struct flock){ F_WRLCK }))
			unlink(found.gl_pathv[i]);
		close(fd);
	}
	globfree(&found);
}
