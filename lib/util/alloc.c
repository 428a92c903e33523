// SPDX-License-Identifier: MIT
#include "util/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void out_of_memory(void)
{
	fputs("katra: out of memory\n", stderr);
	exit(1);
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, MAX(count, 1), MAX(size, 1)));
}

void *xmemdup(const void *items, size_t count, size_t size)
{
	void *copy = xcalloc(count, size);

	return count ? memcpy(copy, items, count * size) : copy;
}

char *xstrndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;

	return checked(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	return text;
}

void *vector_grow(void *items, size_t *room, size_t need, size_t size)
{
	*room = MAX(need, MAX(*room * 2, 8));
	return xreallocarray(items, *room, size);
}

void bytes_append(byte_vector *bytes, const void *data, size_t size)
{
	if (!size)
		return;
	vector_reserve(bytes, bytes->count + size);
	memcpy(bytes->items + bytes->count, data, size);
	bytes->count += size;
}
