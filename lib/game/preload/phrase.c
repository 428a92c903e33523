// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

#include "phrase.h"

void phrase_add_bytes(struct phrase *phrase, const char *bytes, size_t length)
{
	length = MIN(length, phrase->room - phrase->length);
	memcpy(phrase->text + phrase->length, bytes, length);
	phrase->length += length;
}

void phrase_add(struct phrase *phrase, const char *text)
{
	phrase_add_bytes(phrase, text, strlen(text));
}

void phrase_add_number(struct phrase *phrase, uint64_t number, unsigned int base)
{
	char digits[20], *end = digits + sizeof(digits), *at = end;

	do
		*--at = "0123456789abcdef"[number % base];
	while (number /= base);
	phrase_add_bytes(phrase, at, end - at);
}

uint64_t phrase_key(const struct phrase *phrase)
{
	return phrase->length ? katra_write_string(phrase->text, phrase->length) : 0;
}

void phrase_add_file(struct phrase *phrase, const char *path)
{
	long fd = plain_syscall(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC, 0), length;

	if (fd < 0)
		return;
	length = plain_syscall(SYS_read, fd, (long)(phrase->text + phrase->length),
			       (long)(phrase->room - phrase->length), 0);
	phrase->length += MAX(length, 0);
	plain_syscall(SYS_close, fd, 0, 0, 0);
}
