// SPDX-License-Identifier: MIT
/* Reading through a folder. */
#include <dirent.h>
#include <fcntl.h>

#include "game/wine/unix/wine.h"
#include "search.h"

HOOK(DIR *, opendir, const char *path)
{
	uint64_t started_ns = search_begin();
	bool translates = in_wine() && translation_begin(__builtin_return_address(0), -1, path);
	DIR *folder = REAL(opendir)(path);

	if (folder)
		search_opened(started_ns, AT_FDCWD, path);
	else
		search_missed(started_ns, "opendir", AT_FDCWD, path);
	if (translates)
		translation_opened(folder);
	return folder;
}

HOOK(DIR *, fdopendir, int fd)
{
	uint64_t started_ns = search_begin();
	bool translates = in_wine() && translation_begin(__builtin_return_address(0), fd, NULL);
	DIR *folder = REAL(fdopendir)(fd);

	if (folder)
		search_opened(started_ns, fd, "");
	if (translates)
		translation_opened(folder);
	return folder;
}

/* libc hands out the entries of a buffer in order, and starts at its front when it has refilled it.
 */
static void *note_entry(uint64_t started_ns, DIR *folder, void *entry)
{
	static THREAD_LOCAL struct {
		const DIR *folder;
		uintptr_t entry;
	} last;

	search_continued(started_ns, folder != last.folder || (uintptr_t)entry <= last.entry);
	last.folder = entry ? folder : NULL;
	last.entry = (uintptr_t)entry;
	if (in_wine())
		translation_read(folder, entry);
	return entry;
}

#define SCAN_HOOKS(readdir, scandir)                                                     \
	HOOK(void *, readdir, DIR *folder)                                               \
	{                                                                                \
		uint64_t started_ns = search_begin();                                    \
                                                                                         \
		return note_entry(started_ns, folder, REAL(readdir)(folder));            \
	}                                                                                \
	HOOK(int, scandir, const char *path, void *entries, void *filter, void *compare) \
	{                                                                                \
		uint64_t started_ns = search_begin();                                    \
		int count = REAL(scandir)(path, entries, filter, compare);               \
                                                                                         \
		if (count >= 0)                                                          \
			search_opened(started_ns, AT_FDCWD, path);                       \
		else                                                                     \
			search_missed(started_ns, "opendir", AT_FDCWD, path);            \
		return count;                                                            \
	}

SCAN_HOOKS(readdir, scandir)
SCAN_HOOKS(readdir64, scandir64)

HOOK(int, closedir, DIR *folder)
{
	uint64_t started_ns = search_begin();
	int result;

	if (!folder)
		return REAL(closedir)(folder);
	fd_forget(dirfd(folder));
	result = REAL(closedir)(folder);
	search_continued(started_ns, true);
	if (in_wine())
		translation_closed(folder);
	return result;
}
