/* SPDX-License-Identifier: MIT */
/* The span of a call on a file. */
#ifndef KATRA_PRELOAD_FILE_H
#define KATRA_PRELOAD_FILE_H

#include "descriptors.h"
#include "hook.h"
#include "slot.h"
#include "sums.h"

/* For a call that starts at the fd's own position. */
#define AT_POSITION (-1)

struct file_call {
	uint64_t span; /* 0 if the call is not recorded */
	enum katra_kind kind;
	bool stored; /* the fd of a transfer is FD_STORED */
	uint64_t started_ns; /* only for an open, and a read or write of a stored file */
	struct katra_file_payload file;
	struct sum *sum; /* that it is meant for, in the place of a span; then the rest is set */
	int fd;
	size_t read_ahead; /* what stdio holds after the call */
};

static inline bool recording_files(void)
{
	return recording(KATRA_GROUP_FILE);
}

/* The caller has filled in the payload. */
void file_begin(struct file_call *call, enum katra_kind kind);
/* A @result of -1 is a failure, for the reason in errno. */
void file_end(struct file_call *call, int64_t result);

void transfer_begin(struct file_call *call, enum katra_kind kind, int fd, int64_t offset,
		    uint64_t length, const void *caller);
/* The end of a call from sum_resume() that sum_end_quickly() did not take. Returns @result. */
ssize_t transfer_end_resumed(struct sum *sum, ssize_t result);
void stdio_read_begin(struct file_call *call, int fd, size_t buffered, uint64_t length);
void open_begin(struct file_call *call, const char *path, int flags);
/* @base is the folder's fd, or AT_FDCWD. */
void open_end(struct file_call *call, int base, const char *path, int fd);
void close_begin(struct file_call *call, int fd);

/* How the thread's last recorded read ended. */
extern THREAD_LOCAL struct katra_file_payload last_read;

#endif
