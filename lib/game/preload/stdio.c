// SPDX-License-Identifier: MIT
/*
 * stdio calls read() where no preload can see it. So a call is recorded when the stream's buffer
 * cannot serve it, as told by the fields that getc_unlocked() has made part of glibc's ABI.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>

#include "commands.h"
#include "file.h"
#include "peer.h"
#include "wait.h"

static int open_flags(const char *mode)
{
	int flags = mode[0] == 'r' ? 0 : O_CREAT | (mode[0] == 'a' ? O_APPEND : O_TRUNC);

	if (strchr(mode, '+'))
		return flags | O_RDWR;
	return flags | (mode[0] == 'r' ? O_RDONLY : O_WRONLY);
}

#define OPEN(real_call)                                                     \
	do {                                                                \
		struct file_call call = { 0 };                              \
		FILE *opened;                                               \
                                                                            \
		if (recording_files())                                      \
			open_begin(&call, path, open_flags(mode));          \
		opened = real_call;                                         \
		fd_forget(stream_fd(opened));                               \
		if (call.span)                                              \
			open_end(&call, AT_FDCWD, path, stream_fd(opened)); \
		return opened;                                              \
	} while (0)

#define OPEN_HOOKS(fopen, freopen)                                              \
	HOOK(FILE *, fopen, const char *path, const char *mode)                 \
	{                                                                       \
		OPEN(REAL(fopen)(path, mode));                                  \
	}                                                                       \
	HOOK(FILE *, freopen, const char *path, const char *mode, FILE *stream) \
	{                                                                       \
		fd_forget(stream_fd(stream));                                   \
		OPEN(REAL(freopen)(path, mode, stream));                        \
	}

OPEN_HOOKS(fopen, freopen)
OPEN_HOOKS(fopen64, freopen64)

HOOK(int, fclose, FILE *stream)
{
	struct file_call call = { 0 };
	int fd = stream_fd(stream), result;

	if (recording_files())
		close_begin(&call, fd);
	pipe_forget(fd);
	fd_forget(fd);
	result = REAL(fclose)(stream);
	file_end(&call, result);
	return result;
}

/* Only a guess while another thread is using the stream. */
static size_t buffered(const FILE *stream)
{
	const char *at = stream->_IO_read_ptr, *end = stream->_IO_read_end;

	return at < end ? end - at : 0;
}

static bool lacks_bytes(const FILE *stream, size_t wanted)
{
	return recording_files() && buffered(stream) < wanted;
}

/* Searching the buffer needs it to hold still. A stream that is busy counts as lacking. */
static bool lacks_line(FILE *stream, int delimiter, size_t most)
{
	bool locks, lacks;

	if (!lacks_bytes(stream, most))
		return false;
	locks = __fsetlocking(stream, FSETLOCKING_QUERY) == FSETLOCKING_INTERNAL;
	if (locks && ftrylockfile(stream))
		return true;
	lacks = !buffered(stream) || !memchr(stream->_IO_read_ptr, delimiter, buffered(stream));
	if (locks)
		funlockfile(stream);
	return lacks;
}

static void read_begin(struct file_call *call, FILE *stream, size_t length)
{
	int fd = stream_fd(stream);

	*call = (struct file_call){ 0 };
	if (fd >= 0)
		stdio_read_begin(call, fd, buffered(stream), length);
}

/* @bytes is an expression of `got`, the real call's result. */
#define READ(lacks, length, real_call, bytes)                                     \
	do {                                                                      \
		__typeof__(real_call) got;                                        \
		struct file_call call;                                            \
		struct slow_call slow;                                            \
		int64_t done;                                                     \
                                                                                  \
		if (!(lacks))                                                     \
			return real_call;                                         \
		read_begin(&call, stream, length);                                \
		MARK_CALL_IF(call.stored);                                        \
		slow = slow_begin("read", !call.stored && recording_sync());      \
		got = real_call;                                                  \
		IF_SLOW(slow, peer_transferred(&slow, stream_fd(stream), false)); \
		call.read_ahead = buffered(stream);                               \
		done = bytes;                                                     \
		file_end(&call, !done && ferror_unlocked(stream) ? -1 : done);    \
		return got;                                                       \
	} while (0)

#define BLOCK_AND_LINE_HOOKS(fread, fread_chk, fgets, fgets_chk)                                \
	HOOK(size_t, fread, void *to, size_t size, size_t count, FILE *stream)                  \
	{                                                                                       \
		READ(size &&count &&lacks_bytes(stream, size *count), size *count,              \
		     REAL(fread)(to, size, count, stream), got *size);                          \
	}                                                                                       \
	HOOK(size_t, fread_chk, void *to, size_t room, size_t size, size_t count, FILE *stream) \
	{                                                                                       \
		READ(size &&count &&lacks_bytes(stream, size *count), size *count,              \
		     REAL(fread_chk)(to, room, size, count, stream), got *size);                \
	}                                                                                       \
	HOOK(char *, fgets, char *to, int size, FILE *stream)                                   \
	{                                                                                       \
		READ(size > 1 && lacks_line(stream, '\n', size - 1), size - 1,                  \
		     REAL(fgets)(to, size, stream), got ? strlen(got) : 0);                     \
	}                                                                                       \
	HOOK(char *, fgets_chk, char *to, size_t room, int size, FILE *stream)                  \
	{                                                                                       \
		READ(size > 1 && lacks_line(stream, '\n', size - 1), size - 1,                  \
		     REAL(fgets_chk)(to, room, size, stream), got ? strlen(got) : 0);           \
	}

#undef fread_unlocked
BLOCK_AND_LINE_HOOKS(fread, __fread_chk, fgets, __fgets_chk)
BLOCK_AND_LINE_HOOKS(fread_unlocked, __fread_unlocked_chk, fgets_unlocked, __fgets_unlocked_chk)

#define DELIMITED_HOOK(name)                                                        \
	HOOK(ssize_t, name, char **line, size_t *room, int delimiter, FILE *stream) \
	{                                                                           \
		READ(lacks_line(stream, delimiter, SIZE_MAX), 0,                    \
		     REAL(name)(line, room, delimiter, stream), MAX(got, 0));       \
	}

DELIMITED_HOOK(getdelim)
DELIMITED_HOOK(__getdelim)

HOOK(ssize_t, getline, char **line, size_t *room, FILE *stream)
{
	READ(lacks_line(stream, '\n', SIZE_MAX), 0, REAL(getline)(line, room, stream), MAX(got, 0));
}

#define CHARACTER_HOOK(name)                                                     \
	HOOK(int, name, FILE *stream)                                            \
	{                                                                        \
		READ(lacks_bytes(stream, 1), 1, REAL(name)(stream), got != EOF); \
	}

CHARACTER_HOOK(fgetc)
CHARACTER_HOOK(getc)
CHARACTER_HOOK(_IO_getc)
/* What an inlined getc_unlocked() calls. */
CHARACTER_HOOK(__uflow)
