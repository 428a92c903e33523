/* SPDX-License-Identifier: MIT */
#ifndef KATRA_UTIL_FILES_H
#define KATRA_UTIL_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads a small file, as in /proc and /sys. False if that leaves @text empty. */
bool read_text(const char *path, char *text, size_t size);

/* The same for its first line, without the newline. */
bool read_line(const char *path, char *line, size_t size);

/* The same for the rest of the first line that begins with @start. */
bool read_field(const char *path, const char *start, char *rest, size_t size);

/* Whether a line of the file starts with @start and holds @text. */
bool has_line(const char *path, const char *start, const char *text);

/* Each is false unless all of it was done. */
bool read_at(int fd, void *data, size_t size, size_t offset);
bool write_at(int fd, const void *data, size_t size, size_t offset);

/* The caller frees each. A folder ends in a slash, and a draft is a hidden name not yet in use. */
char *folder_of(const char *path);
char *absolute_path(const char *path);
char *draft_beside(const char *path);

/* A reader sees the old contents or the new, never a part. Returns 0 or an errno. */
int replace_file(const char *path, const void *data, size_t size);

/* Whether it is a terminal that can move its cursor. */
bool is_capable_terminal(int fd);

/* Whether a path lies in /dev, and not among the ordinary files of /dev/shm. */
bool is_device_path(const char *path);

/* The folder that holds this program's bin/, lib/ and share/. The caller frees it. */
char *install_prefix(void);

/*
 * Removes the files that fit @pattern, have @magic at @offset, and can be locked. Their makers lock
 * them before they write the magic, so these were left by one that died.
 */
void remove_abandoned(const char *pattern, size_t offset, uint32_t magic);

#endif
