/* SPDX-License-Identifier: MIT */
/* What file an fd stands for. All of these keep errno. */
#ifndef KATRA_PRELOAD_DESCRIPTORS_H
#define KATRA_PRELOAD_DESCRIPTORS_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "phrase.h"

#pragma GCC visibility push(hidden)

/* The longest path that is kept without asking the kernel again. */
#define FD_PATH_MAX 368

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
/* The same, without sending the path. */
enum fd_type fd_type(int fd);
/* Notes a new fd, and returns its key. @path may be NULL. */
uint64_t fd_opened(int fd, const char *path, size_t length);
/* Adds the fd's path, or as much of it as is kept. */
void fd_add_path(int fd, struct phrase *phrase);
/* The name of a nameless fd's other end is kept until the fd is forgotten. */
void fd_keep_peer(int fd, const struct phrase *peer);
bool fd_recall_peer(int fd, struct phrase *peer);

/* Even, and different once any fd may have come to stand for another file. Atomic. */
extern uint32_t fd_changes;

static inline void fd_note_change(void)
{
	__atomic_add_fetch(&fd_changes, 2, __ATOMIC_RELEASE);
}

/* To be called whether or not anything is recording. */
void fd_forget(int fd);
void fd_forget_all(void);

/* What /proc shows for the fd, without a NUL. Returns its length, or 0. */
size_t fd_link(int fd, char *text, size_t size);
/* -1 if there is none. */
int stream_fd(FILE *stream);

#pragma GCC visibility pop

#endif
