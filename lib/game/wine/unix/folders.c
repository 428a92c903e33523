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

static bool called_by_ntdll(const void *caller)
{
	return in_wine() && recording(KATRA_GROUP_WINE) && !scan.folder && in_ntdll(caller);
}

static void scan_begin(uint64_t key)
{
	scan.exhausted = false;
	scan.call = (struct file_call){ .file.file = key };
	file_begin(&scan.call, KATRA_KIND_PATH_TRANSLATION);
}

static void scan_end(int result)
{
	scan.folder = NULL;
	scan.call.file.result = result;
	katra_write_file(KATRA_KIND_PATH_TRANSLATION, KATRA_PHASE_END, scan.call.span,
			 &scan.call.file);
}

static DIR *scan_opened(DIR *folder)
{
	scan.folder = folder;
	if (!folder)
		scan_end(-1);
	return folder;
}

HOOK(DIR *, opendir, const char *path)
{
	if (!called_by_ntdll(__builtin_return_address(0)) || !translates(path))
		return REAL(opendir)(path);
	scan_begin(katra_write_string(path, strlen(path)));
	return scan_opened(REAL(opendir)(path));
}

HOOK(DIR *, fdopendir, int fd)
{
	if (!called_by_ntdll(__builtin_return_address(0)))
		return REAL(fdopendir)(fd);
	scan_begin(fd_lookup(fd).key);
	return scan_opened(REAL(fdopendir)(fd));
}

static void *counted(DIR *folder, void *entry)
{
	if (unlikely(folder == scan.folder)) {
		scan.call.file.length += !!entry;
		scan.exhausted = !entry;
	}
	return entry;
}

HOOK(void *, readdir, DIR *folder)
{
	return counted(folder, REAL(readdir)(folder));
}

HOOK(void *, readdir64, DIR *folder)
{
	return counted(folder, REAL(readdir64)(folder));
}

HOOK(int, closedir, DIR *folder)
{
	int result;

	if (!folder)
		return REAL(closedir)(folder);
	fd_forget(dirfd(folder));
	result = REAL(closedir)(folder);
	if (folder == scan.folder)
		scan_end(scan.exhausted ? -1 : 0);
	return result;
}
