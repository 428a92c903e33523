// SPDX-License-Identifier: MIT
/* The calls that make an fd, or end what its number stood for. */
#include <fcntl.h>
#include <stdarg.h>

#include "file.h"

#define OPEN(base, flags_, real_call)            \
	do {                                     \
		struct file_call call;           \
		int fd;                          \
                                                 \
		if (!recording_files()) {        \
			fd = real_call;          \
			fd_forget(fd);           \
			return fd;               \
		}                                \
		open_begin(&call, path, flags_); \
		fd = real_call;                  \
		open_end(&call, base, path, fd); \
		return fd;                       \
	} while (0)

#define TAKE_MODE()                                                      \
	({                                                               \
		va_list rest;                                            \
		mode_t taken = 0;                                        \
                                                                         \
		va_start(rest, flags);                                   \
		if (flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE) \
			taken = va_arg(rest, mode_t);                    \
		va_end(rest);                                            \
		taken;                                                   \
	})

#define OPEN_HOOKS(open, openat, creat, open_2, openat_2)                              \
	HOOK(int, open, const char *path, int flags, ...)                              \
	{                                                                              \
		mode_t mode = TAKE_MODE();                                             \
                                                                                       \
		OPEN(AT_FDCWD, flags, REAL(open)(path, flags, mode));                  \
	}                                                                              \
	HOOK(int, openat, int folder, const char *path, int flags, ...)                \
	{                                                                              \
		mode_t mode = TAKE_MODE();                                             \
                                                                                       \
		OPEN(folder, flags, REAL(openat)(folder, path, flags, mode));          \
	}                                                                              \
	HOOK(int, creat, const char *path, mode_t mode)                                \
	{                                                                              \
		OPEN(AT_FDCWD, O_WRONLY | O_CREAT | O_TRUNC, REAL(creat)(path, mode)); \
	}                                                                              \
	HOOK(int, open_2, const char *path, int flags)                                 \
	{                                                                              \
		OPEN(AT_FDCWD, flags, REAL(open_2)(path, flags));                      \
	}                                                                              \
	HOOK(int, openat_2, int folder, const char *path, int flags)                   \
	{                                                                              \
		OPEN(folder, flags, REAL(openat_2)(folder, path, flags));              \
	}

OPEN_HOOKS(open, openat, creat, __open_2, __openat_2)
OPEN_HOOKS(open64, openat64, creat64, __open64_2, __openat64_2)

/* Forgotten before the close: afterwards the number may be another thread's new file. */
HOOK(int, close, int fd)
{
	struct file_call call = { 0 };
	int result;

	if (recording_files())
		close_begin(&call, fd);
	fd_forget(fd);
	result = REAL(close)(fd);
	file_end(&call, result);
	return result;
}

HOOK(int, dup2, int from, int to)
{
	int result = REAL(dup2)(from, to);

	fd_forget(to);
	return result;
}

HOOK(int, dup3, int from, int to, int flags)
{
	int result = REAL(dup3)(from, to, flags);

	fd_forget(to);
	return result;
}

HOOK(int, close_range, unsigned int first, unsigned int last, int flags)
{
	int result = REAL(close_range)(first, last, flags);

	fd_forget_all();
	return result;
}

HOOK_SINCE("GLIBC_2.34", void, closefrom, int first)
{
	REAL(closefrom)(first);
	fd_forget_all();
}
