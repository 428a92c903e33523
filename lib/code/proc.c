// SPDX-License-Identifier: MIT
/* Mappings and their files, as /proc shows them. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "code/module.h"
#include "code/space.h"
#include "util/alloc.h"

/*
 * Opening a device or a FIFO can block or have effects, so the file is looked at first. The device
 * is not compared, since btrfs and overlayfs give stat() another than the mapping has.
 */
static int open_regular(const char *path, uint64_t inode)
{
	int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
	struct stat status;
	char name[32];

	if (handle < 0)
		return -1;
	snprintf(name, sizeof(name), "/proc/self/fd/%d", handle);
	if (!fstat(handle, &status) && S_ISREG(status.st_mode) &&
	    (!inode || status.st_ino == inode))
		fd = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	close(handle);
	return fd;
}

int code_open_by_path(void *context, uint32_t pid, const struct code_mapping *mapping)
{
	char *inside = xasprintf("/proc/%u/root%s", pid, mapping->path);
	int fd = open_regular(inside, mapping->inode);

	free(inside);
	return fd >= 0 ? fd : open_regular(mapping->path, mapping->inode);
}

static bool parse_mapping(char *line, struct code_mapping *mapping)
{
	unsigned int major;
	char *at;

	line[strcspn(line, "\n")] = '\0';
	mapping->start = strtoull(line, &at, 16);
	if (*at != '-')
		return false;
	mapping->size = strtoull(at + 1, &at, 16) - mapping->start;
	if (strlen(at) < strlen(" rwxp "))
		return false;
	mapping->executable = at[3] == 'x';
	/* Shared data is no image's header, and its file is left unread. */
	if (!mapping->executable && at[4] == 's')
		return false;
	mapping->offset = strtoull(at + strlen(" rwxp "), &at, 16);
	major = strtoul(at, &at, 16);
	if (*at != ':')
		return false;
	mapping->device = makedev(major, strtoul(at + 1, &at, 16));
	mapping->inode = strtoull(at, &at, 10);
	mapping->path = at + strspn(at, " ");
	return true;
}

static FILE *open_maps(uint32_t pid)
{
	char name[32];

	snprintf(name, sizeof(name), "/proc/%u/maps", pid);
	return fopen(name, "re");
}

int vdso_copy_of(uint32_t pid)
{
	struct code_mapping mapping, vdso = { .start = UINT64_MAX, .size = MAX_VDSO_SIZE };
	FILE *maps = open_maps(pid);
	char *line = NULL;
	size_t room = 0;

	while (maps && getline(&line, &room, maps) > 0)
		if (parse_mapping(line, &mapping) && !strcmp(mapping.path, "[vdso]"))
			vdso = (struct code_mapping){ mapping.start, mapping.size };
	free(line);
	if (maps)
		fclose(maps);
	return vdso_copy(pid, &vdso);
}

/* No process has this id. It keeps the files open that the new list will have too. */
#define FORMER UINT32_MAX

bool code_read_maps(struct code *code, uint32_t pid)
{
	struct code_mapping mapping;
	FILE *maps = open_maps(pid);
	char *line = NULL;
	size_t room = 0;
	bool any = false;

	if (!maps)
		return false;
	/* A process that has exited shows none, and its last stacks are still to be unwound. */
	while (getline(&line, &room, maps) > 0) {
		if (!any) {
			code_fork(code, pid, FORMER);
			code_forget(code, pid);
		}
		any = true;
		if (parse_mapping(line, &mapping))
			code_map(code, pid, &mapping);
	}
	code_forget(code, FORMER);
	free(line);
	fclose(maps);
	return true;
}
