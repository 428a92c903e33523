// SPDX-License-Identifier: MIT
/* Windows ignores case, so for each name that stat() misses Wine reads through the folder. */
#include <dirent.h>
#include <string.h>

#include "game/preload/file.h"
#include "wine.h"

static THREAD_LOCAL struct {
	DIR *folder;
	bool exhausted;
	struct file_call call;
} scan;

/* Wine lists a folder for a program from inside it, and these others to describe the machine. */
static bool translates(const char *path)
{
	return strcmp(path, ".") != 0 && strncmp(path, "/sys/", 5) != 0 &&
	       strncmp(path, "/proc/", 6) != 0 && strncmp(path, "/dev/", 5) != 0;
}

bool translation_begin(const void *caller, int fd, const char *path)
{
	if (!recording(KATRA_GROUP_WINE) || scan.folder || !in_ntdll(caller) ||
	    (path && !translates(path)))
		return false;
	scan.exhausted = false;
	scan.call = (struct file_call){ 0 };
	scan.call.file.file = path ? katra_write_string(path, strlen(path)) : fd_lookup(fd).key;
	file_begin(&scan.call, KATRA_KIND_PATH_TRANSLATION);
	return true;
}

static void scan_end(int result)
{
	scan.folder = NULL;
	scan.call.file.result = result;
	katra_write_file(KATRA_KIND_PATH_TRANSLATION, KATRA_PHASE_END, scan.call.span,
			 &scan.call.file);
}

void translation_opened(DIR *folder)
{
	scan.folder = folder;
	if (!folder)
		scan_end(-1);
}

void translation_read(const DIR *folder, bool found)
{
	if (folder == scan.folder) {
		scan.call.file.length += found;
		scan.exhausted = !found;
	}
}

void translation_closed(const DIR *folder)
{
	if (folder == scan.folder)
		scan_end(scan.exhausted ? -1 : 0);
}
