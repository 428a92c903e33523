// SPDX-License-Identifier: MIT
#include "record/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/format.h"
#include "trace/reader.h"
#include "util/alloc.h"

size_t path_stem(const char *path)
{
	size_t length = strlen(path);

	return length > 4 && !strcasecmp(path + length - 4, ".ktr") ? length - 4 : length;
}

char *path_with_infix(const char *path, const char *infix)
{
	size_t stem = path_stem(path);

	return xasprintf("%.*s%s%s", (int)stem, path, infix, path + stem);
}

bool is_trace(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char start[KTR_MAGIC_SIZE];
	bool trace;

	if (fd < 0)
		return false;
	trace = read(fd, start, sizeof(start)) == sizeof(start) &&
		ktr_has_magic(start, sizeof(start));
	close(fd);
	return trace;
}

bool move_to_new_name(const char *from, const char *to)
{
	int fd, cause;

	if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
		return true;
	/* Not every file system has that. Taking the name first does as well. */
	fd = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return false;
	close(fd);
	if (!rename(from, to))
		return true;
	cause = errno;
	unlink(to);
	errno = cause;
	return false;
}

static int keep_earlier(struct destination *destination, struct error *error)
{
	const char *path = destination->path;

	if (access(path, W_OK))
		return fail(error, "cannot write %s: %s; choose another file with -o", path,
			    strerror(errno));
	if (!is_trace(path))
		return fail(error,
			    "will not replace %s: it is not a trace; choose another file with -o",
			    path);
	for (unsigned int number = 1;; number++) {
		char infix[16], *name;
		int cause;

		snprintf(infix, sizeof(infix), ".%u", number);
		name = path_with_infix(path, infix);
		if (move_to_new_name(path, name)) {
			destination->earlier = name;
			return 0;
		}
		cause = errno;
		free(name);
		if (cause != EEXIST)
			return fail(
				error,
				"cannot move the earlier %s aside: %s; choose another file with -o",
				path, strerror(cause));
	}
}

int destination_open(struct destination *destination, const char *path, struct error *error)
{
	struct stat status;
	bool exists = !stat(path, &status);

	*destination = (struct destination){ .path = path, .fd = -1 };
	/* A device, a FIFO or an empty file has nothing to lose. */
	if (exists && S_ISREG(status.st_mode) && status.st_size) {
		if (keep_earlier(destination, error))
			return -1;
		exists = false;
	}
	destination->fd = open(path, O_WRONLY | O_CLOEXEC | (exists ? 0 : O_CREAT | O_EXCL), 0666);
	if (destination->fd < 0) {
		error_format(error, "cannot write %s: %s; choose another file with -o", path,
			     strerror(errno));
		destination_undo(destination);
		return -1;
	}
	destination->created = !exists;
	return 0;
}

void destination_undo(struct destination *destination)
{
	if (destination->created)
		unlink(destination->path);
	if (destination->earlier && access(destination->path, F_OK))
		rename(destination->earlier, destination->path);
	destination_close(destination, &(struct error){ 0 });
}

int destination_close(struct destination *destination, struct error *error)
{
	int fd = destination->fd;

	free(destination->earlier);
	destination->earlier = NULL;
	destination->fd = -1;
	if (fd >= 0 && close(fd))
		return fail(error, "cannot write %s: %s", destination->path, strerror(errno));
	return 0;
}
