// SPDX-License-Identifier: MIT
/* Asking whether a file exists. Only the failures are of interest. */
#include <fcntl.h>

#include "search.h"

#define LOOK_UP(name, base, real_call)                               \
	do {                                                         \
		uint64_t started_ns = search_begin();                \
		int result;                                          \
                                                                     \
		if (!started_ns)                                     \
			return real_call;                            \
		result = real_call;                                  \
		if (result)                                          \
			search_missed(started_ns, name, base, path); \
		else                                                 \
			search_found(started_ns);                    \
		return result;                                       \
	} while (0)

#define STAT_HOOKS(version, stat, lstat, fstatat)                                              \
	HOOK_SINCE(version, int, stat, const char *path, void *status)                         \
	{                                                                                      \
		LOOK_UP("stat", AT_FDCWD, REAL(stat)(path, status));                           \
	}                                                                                      \
	HOOK_SINCE(version, int, lstat, const char *path, void *status)                        \
	{                                                                                      \
		LOOK_UP("stat", AT_FDCWD, REAL(lstat)(path, status));                          \
	}                                                                                      \
	HOOK_SINCE(version, int, fstatat, int base, const char *path, void *status, int flags) \
	{                                                                                      \
		LOOK_UP("stat", base, REAL(fstatat)(base, path, status, flags));               \
	}

STAT_HOOKS("GLIBC_2.33", stat, lstat, fstatat)
STAT_HOOKS("GLIBC_2.33", stat64, lstat64, fstatat64)
#ifdef __i386__
STAT_HOOKS("GLIBC_2.34", __stat64_time64, __lstat64_time64, __fstatat64_time64)
#endif

/* What programs call that were built for a glibc before 2.33, as Steam's runtimes have. */
#define OLD_STAT_HOOKS(stat, lstat, fstatat)                                                 \
	HOOK(int, stat, int version, const char *path, void *status)                         \
	{                                                                                    \
		LOOK_UP("stat", AT_FDCWD, REAL(stat)(version, path, status));                \
	}                                                                                    \
	HOOK(int, lstat, int version, const char *path, void *status)                        \
	{                                                                                    \
		LOOK_UP("stat", AT_FDCWD, REAL(lstat)(version, path, status));               \
	}                                                                                    \
	HOOK(int, fstatat, int version, int base, const char *path, void *status, int flags) \
	{                                                                                    \
		LOOK_UP("stat", base, REAL(fstatat)(version, base, path, status, flags));    \
	}

OLD_STAT_HOOKS(__xstat, __lxstat, __fxstatat)
OLD_STAT_HOOKS(__xstat64, __lxstat64, __fxstatat64)

HOOK(int, statx, int base, const char *path, int flags, unsigned int mask, void *status)
{
	LOOK_UP("stat", base, REAL(statx)(base, path, flags, mask, status));
}

HOOK(int, access, const char *path, int mode)
{
	LOOK_UP("access", AT_FDCWD, REAL(access)(path, mode));
}

HOOK(int, faccessat, int base, const char *path, int mode, int flags)
{
	LOOK_UP("access", base, REAL(faccessat)(base, path, mode, flags));
}
