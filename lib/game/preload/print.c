// SPDX-License-Identifier: MIT
/*
 * stdio calls write() where no preload can see it. So a call is timed unless the stream's buffer
 * surely has room for it, as told by the fields that putc_unlocked() has made part of glibc's ABI.
 */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "peer.h"
#include "wait.h"

/* 0 for a stream that is written at each line or each call. */
static size_t room_in(const FILE *stream)
{
	const char *at = stream->_IO_write_ptr, *end = stream->_IO_write_end;

	return at < end ? end - at : 0;
}

static void printed(const struct slow_call *call, FILE *stream)
{
	peer_transferred(call, fileno_unlocked(stream), false);
}

#define PRINT(name, stream, may_write, real_call) \
	TIMED(name, recording_sync() && (may_write), real_call, printed(&slow, stream))

#define STREAM_HOOKS(fwrite, fputs, fputc, fflush)                                                 \
	HOOK(size_t, fwrite, const void *from, size_t size, size_t count, FILE *stream)            \
	{                                                                                          \
		PRINT("fwrite", stream, size &&count &&room_in(stream) < size * count,             \
		      REAL(fwrite)(from, size, count, stream));                                    \
	}                                                                                          \
	HOOK(int, fputs, const char *text, FILE *stream)                                           \
	{                                                                                          \
		PRINT("fputs", stream, room_in(stream) < strlen(text), REAL(fputs)(text, stream)); \
	}                                                                                          \
	HOOK(int, fflush, FILE *stream)                                                            \
	{                                                                                          \
		PRINT("fflush", stream, stream, REAL(fflush)(stream));                             \
	}                                                                                          \
	CHARACTER_HOOK(fputc)

#define CHARACTER_HOOK(name)                                                            \
	HOOK(int, name, int character, FILE *stream)                                    \
	{                                                                               \
		PRINT("putc", stream, !room_in(stream), REAL(name)(character, stream)); \
	}

#undef fwrite_unlocked
STREAM_HOOKS(fwrite, fputs, fputc, fflush)
STREAM_HOOKS(fwrite_unlocked, fputs_unlocked, fputc_unlocked, fflush_unlocked)
CHARACTER_HOOK(putc)
CHARACTER_HOOK(_IO_putc)

/* What an inlined putc_unlocked() calls. */
HOOK(int, __overflow, FILE *stream, int character)
{
	PRINT("putc", stream, true, REAL(__overflow)(stream, character));
}

HOOK(int, putchar, int character)
{
	PRINT("putc", stdout, !room_in(stdout), REAL(putchar)(character));
}

HOOK(int, puts, const char *text)
{
	PRINT("puts", stdout, room_in(stdout) <= strlen(text), REAL(puts)(text));
}

HOOK(int, vfprintf, FILE *stream, const char *format, va_list rest)
{
	PRINT("printf", stream, true, REAL(vfprintf)(stream, format, rest));
}

HOOK(int, __vfprintf_chk, FILE *stream, int level, const char *format, va_list rest)
{
	PRINT("printf", stream, true, REAL(__vfprintf_chk)(stream, level, format, rest));
}

HOOK(int, vprintf, const char *format, va_list rest)
{
	PRINT("printf", stdout, true, REAL(vprintf)(format, rest));
}

HOOK(int, __vprintf_chk, int level, const char *format, va_list rest)
{
	PRINT("printf", stdout, true, REAL(__vprintf_chk)(level, format, rest));
}

/* C cannot pass on a variable list of arguments, so these go to the function that takes a va_list.
 */
#define VARIADIC(name, parameters, call)                  \
	EXPORT int hook_##name parameters __asm__(#name); \
	int hook_##name parameters                        \
	{                                                 \
		va_list rest;                             \
		int result;                               \
                                                          \
		va_start(rest, format);                   \
		result = call;                            \
		va_end(rest);                             \
		return result;                            \
	}

VARIADIC(printf, (const char *format, ...), hook_vprintf(format, rest))
VARIADIC(fprintf, (FILE * stream, const char *format, ...), hook_vfprintf(stream, format, rest))
VARIADIC(__printf_chk, (int level, const char *format, ...),
	 hook___vprintf_chk(level, format, rest))
VARIADIC(__fprintf_chk, (FILE * stream, int level, const char *format, ...),
	 hook___vfprintf_chk(stream, level, format, rest))
