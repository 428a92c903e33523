/* SPDX-License-Identifier: MIT */
/*
 * Waits on Windows objects. They give the same spans with wineserver, ntsync, fsync and esync. An
 * object is known by its handle, its fd or its futex, and so only within its process.
 */
#ifndef KATRA_WINE_OBJECTS_H
#define KATRA_WINE_OBJECTS_H

#include <poll.h>
#include <sys/uio.h>

#include "game/preload/stamps.h"
#include "game/preload/wait.h"

#define STATUS_ABANDONED_WAIT_0 0x80
#define STATUS_USER_APC 0xc0
#define STATUS_KERNEL_APC 0x100
#define STATUS_TIMEOUT 0x102

/* Windows' limit, and one for the thread's alerts. */
#define OBJECTS_MAX 65

struct objects {
	bool all; /* it takes all of them to end the wait */
	bool relayed; /* by wineserver */
	uint32_t count;
	uint32_t list[OBJECTS_MAX];
};

struct object_wait {
	struct wait wait;
	uint64_t started_ns; /* 0 without stamps */
	struct objects objects;
};

/* Under ntsync and the like, some waits still go through wineserver. */
static inline uint32_t object_of_fd(int fd)
{
	return 2U * fd;
}

static inline uint32_t object_of_handle(uint32_t handle)
{
	return handle | 1;
}

/* An address that stands for an object which is an fd, and for nothing else. */
static inline const void *address_of_fd(int fd)
{
	return (const void *)~(uintptr_t)fd;
}

/* objects.c. The caller has filled in the objects. The @first also gets sync_signal events. */
void object_wait_begin(struct object_wait *wait, const void *first);
/* @status is the index of the object that ended the wait, or one of the above. */
void object_wait_end(struct object_wait *wait, uint32_t status);
/* Before the real call; see stamp(). */
void object_signalled(uint32_t object, bool decisive);
void object_thread_ends(void);

/* ntsync.c. Returns whether the ioctl is a wait whose span has begun. */
bool ntsync_begin(struct object_wait *wait, int fd, unsigned long request, const void *argument);
void ntsync_end(struct object_wait *wait, const void *argument, int result);

/* esync.c, for Wine's own calls that may wait, on one fd or more. Likewise. */
bool esync_begin(struct object_wait *wait, const struct pollfd *fds, nfds_t count);
void esync_end(struct object_wait *wait, const struct pollfd *fds, nfds_t count, int result);
/* Before a write(). */
void esync_signal(const void *caller, int fd, size_t size);

/* futexes.c. What a futex call from @caller is for; KATRA_SYNC_FUTEX unless it is Wine's own. */
enum katra_sync_kind wine_futex_kind(const void *caller, bool is_private);
/* On a list of @count futexes, or on one futex if @count is 0. */
void fsync_begin(struct object_wait *wait, const void *futexes, size_t count);
void fsync_end(struct object_wait *wait, long result);
void fsync_signal(const void *futex);

/* handles.c. Takes a request of @count parts to wineserver. For a wait, it fills in @objects. */
void handles_request(const char *name, const struct iovec *parts, int count,
		     struct objects *objects);
void handles_reply(const char *name, const void *message);

#endif
