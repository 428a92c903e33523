// SPDX-License-Identifier: MIT
/* A game's own preload: it stands in for open(), as overlays do, and says so. */
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

__attribute__((visibility("default"))) int open64(const char *path, int flags, int mode);

int open64(const char *path, int flags, int mode)
{
	int (*next)(const char *, int, ...) = dlsym(RTLD_NEXT, "open64");

	if (!strcmp(path, "data") && write(1, "own preload\n", 12) != 12)
		return -1;
	return next(path, flags, mode);
}
