/* SPDX-License-Identifier: MIT */
/*
 * Waits on Windows objects that do not go through wineserver. They give the same spans as those
 * that do. Of a wait on several objects, only the first is watched for its signaller.
 */
#ifndef KATRA_WINE_OBJECTS_H
#define KATRA_WINE_OBJECTS_H

#include <poll.h>

#include "game/preload/wait.h"

#define STATUS_ABANDONED_WAIT_0 0x80
#define STATUS_USER_APC 0xc0
#define STATUS_KERNEL_APC 0x100
#define STATUS_TIMEOUT 0x102

/* An address that stands for an object which is an fd, and for nothing else. */
static inline const void *object_of_fd(int fd)
{
	return (const void *)~(uintptr_t)fd;
}

/* @status is the index of the object that ended the wait, or one of the above. */
static inline void object_wait_end(struct wait *wait, uint32_t status)
{
	wait->sync.value = status;
	wait_end(wait, !status);
}

/* ntsync.c. Returns whether the ioctl is a wait whose span has begun. */
bool ntsync_begin(struct wait *wait, int fd, unsigned long request, const void *argument);
void ntsync_end(struct wait *wait, const void *argument, int result);

/* esync.c, for Wine's own calls that may wait, on one fd or more. Likewise. */
bool esync_begin(struct wait *wait, const struct pollfd *fds);
void esync_end(struct wait *wait, const struct pollfd *fds, nfds_t count, int result);
/* Before a write(). */
void esync_signal(const void *caller, int fd, size_t size);

/* futexes.c. What a futex call from @caller is for; KATRA_SYNC_FUTEX unless it is Wine's own. */
enum katra_sync_kind wine_futex_kind(const void *caller, bool is_private);
/* The first futex of fsync's list. */
const void *fsync_object(const void *list);
void fsync_end(struct wait *wait, long result);

#endif
