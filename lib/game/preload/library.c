// SPDX-License-Identifier: MIT
/*
 * dlopen() takes the RUNPATH, $ORIGIN and the namespace from the code that it returns to. So its
 * hook must leave by a jump, and the load has a start but no end.
 */
#include <dlfcn.h>

#include "file.h"

static void note_load(const char *path, int flags)
{
	struct katra_named_payload named = { .value = flags };
	ssize_t length;

	if (!recording_files() || (flags & RTLD_NOLOAD))
		return;
	length = readable_length(path);
	if (length <= 0)
		return;
	named.key = katra_write_string(path, length);
	katra_write_named(KATRA_KIND_LIBRARY_LOAD, KATRA_PHASE_INSTANT, 0, &named);
}

JUMP_HOOK(dlopen, const char *path, int flags)
{
	note_load(path, flags);
	return real_function(&real_dlopen);
}

JUMP_HOOK(dlmopen, Lmid_t namespace, const char *path, int flags)
{
	note_load(path, flags);
	return real_function(&real_dlmopen);
}
