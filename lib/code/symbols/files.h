/* SPDX-License-Identifier: MIT */
/* Opening files whose paths cannot be trusted, and telling which build a file is of. */
#ifndef KATRA_CODE_SYMBOLS_FILES_H
#define KATRA_CODE_SYMBOLS_FILES_H

#include "code/module.h"

/* Gives -1 for all but a regular file with contents. @flags may be O_NOFOLLOW. */
int open_regular(int folder, const char *path, int flags);

/* Whether looking up an absolute path could make the system mount something, as in /net/HOST. */
bool may_automount(const char *path);

/* An ELF or PE file, read as the recorder reads it. */
struct binary {
	struct modules modules;
	struct module *module;
};

/* @fd stays the caller's. Call binary_close() only if this gave true. */
bool binary_open(struct binary *binary, int fd);
void binary_close(struct binary *binary);

#endif
