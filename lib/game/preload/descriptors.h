/* SPDX-License-Identifier: MIT */
/* What file an fd stands for. All of these keep errno. */
#ifndef KATRA_PRELOAD_DESCRIPTORS_H
#define KATRA_PRELOAD_DESCRIPTORS_H

#include <stddef.h>
#include <stdint.h>

enum fd_type {
	FD_BAD, /* not open */
	FD_NAMELESS, /* a pipe, a socket, an eventfd */
	FD_STREAM, /* a character device or a FIFO */
	FD_STORED, /* a regular file, a folder or a disk */
};

struct fd_file {
	enum fd_type type;
	uint64_t key; /* of a path that the recording has; 0 for none */
};

/* Asks the kernel about an fd that was opened unseen, or while nothing was recording. */
struct fd_file fd_lookup(int fd);
/* Notes a new fd, and returns its key. @path may be NULL. */
uint64_t fd_opened(int fd, const char *path, size_t length);
/* To be called whether or not anything is recording. */
void fd_forget(int fd);
void fd_forget_all(void);

#endif
