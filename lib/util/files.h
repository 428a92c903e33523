/* SPDX-License-Identifier: MIT */
#ifndef KATRA_UTIL_FILES_H
#define KATRA_UTIL_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* Reads the first line of a small file, as in /proc and /sys, without its newline. */
bool read_line(const char *path, char *line, size_t size);

/* The folder that holds this program's bin/, lib/ and share/. The caller frees it. */
char *install_prefix(void);

#endif
