// SPDX-License-Identifier: MIT
#include "code/symbols/files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Merely opening a device or a FIFO can do something, so the first open is of the path alone. */
int open_regular(int folder, const char *path, int flags)
{
	int handle = openat(folder, path, O_PATH | O_CLOEXEC | flags), fd = -1;
	struct stat status;
	char again[32];

	if (handle < 0)
		return -1;
	snprintf(again, sizeof(again), "/proc/self/fd/%d", handle);
	if (!fstat(handle, &status) && S_ISREG(status.st_mode) && status.st_size)
		fd = open(again, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	close(handle);
	return fd;
}

bool may_automount(const char *path)
{
	char *folder = xstrdup(path);
	bool found = false;
	struct statfs system;

	for (char *slash = folder; !found && *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = 0;
		found = !statfs(folder, &system) && system.f_type == AUTOFS_SUPER_MAGIC;
		*slash = '/';
	}
	free(folder);
	return found;
}

bool binary_open(struct binary *binary, int fd)
{
	*binary = (struct binary){ 0 };
	binary->module = module_of_descriptor(&binary->modules, fcntl(fd, F_DUPFD_CLOEXEC, 0), "");
	if (!binary->module)
		binary_close(binary);
	return binary->module;
}

void binary_close(struct binary *binary)
{
	modules_free(&binary->modules);
}
