// SPDX-License-Identifier: MIT
/* Reading, writing and flushing through an fd. */
#include <limits.h>
#include <sys/uio.h>

#include "file.h"
#include "game/wine/unix/objects.h"
#include "game/wine/unix/wine.h"
#include "peer.h"
#include "wait.h"

/*
 * A hook's whole body. Unless the call can go where the thread's last one went, it jumps to
 * @other_way, which has the same arguments and the same caller, and saves the registers.
 */
#define RESUME_SUM(kind, offset, length, real_call, other_way)                              \
	do {                                                                                \
		struct sum *sum = sum_resume(KATRA_KIND_FILE_##kind, fd, offset, length);   \
		ssize_t done;                                                               \
                                                                                            \
		if (!sum)                                                                   \
			return other_way;                                                   \
		done = real_call;                                                           \
		return sum_end_quickly(sum, done) ? done : transfer_end_resumed(sum, done); \
	} while (0)

#define TRANSFER(kind, offset, length, real_call)                                 \
	do {                                                                      \
		struct file_call call;                                            \
		ssize_t done;                                                     \
                                                                                  \
		if (!recording_files())                                           \
			return real_call;                                         \
		transfer_begin(&call, KATRA_KIND_FILE_##kind, fd, offset, length, \
			       __builtin_return_address(0));                      \
		MARK_CALL_IF(call.span || call.sum);                              \
		done = real_call;                                                 \
		file_end(&call, done);                                            \
		return done;                                                      \
	} while (0)

/* The same for the calls that also work on pipes, sockets and terminals. */
#define STREAM(name, kind, length, real_call)                                                  \
	do {                                                                                   \
		struct file_call call = { 0 };                                                 \
		struct slow_call slow;                                                         \
		ssize_t done;                                                                  \
                                                                                               \
		if (!recording(KATRA_GROUP_FILE | KATRA_GROUP_SYNC))                           \
			return real_call;                                                      \
		if (recording_files())                                                         \
			transfer_begin(&call, KATRA_KIND_FILE_##kind, fd, AT_POSITION, length, \
				       __builtin_return_address(0));                           \
		else                                                                           \
			call.stored = fd_type(fd) == FD_STORED;                                \
		if (!call.stored)                                                              \
			channel_using(fd, DIRECTION_##kind);                                   \
		MARK_CALL_IF(call.stored);                                                     \
		slow = slow_begin(name, !call.stored && recording_sync());                     \
		done = real_call;                                                              \
		IF_SLOW(slow, peer_exchanged(&slow, fd, DIRECTION_##kind, done));              \
		file_end(&call, done);                                                         \
		return done;                                                                   \
	} while (0)

/* Without looking at the vector of a socket, which is the frequent case. */
static uint64_t vector_length(int fd, const struct iovec *vector, int count)
{
	uint64_t length = 0;

	if (count < 0 || count > IOV_MAX || fd_lookup(fd).type == FD_NAMELESS ||
	    !readable(vector, count * sizeof(*vector)))
		return 0;
	while (count--)
		length += vector[count].iov_len;
	return length;
}

static NOINLINE ssize_t read_anew(int fd, void *buffer, size_t size);

HOOK(ssize_t, read, int fd, void *buffer, size_t size)
{
	RESUME_SUM(READ, AT_POSITION, size, REAL(read)(fd, buffer, size),
		   read_anew(fd, buffer, size));
}

static ssize_t read_anew(int fd, void *buffer, size_t size)
{
	ssize_t result;

	if (in_wine() && wine_read(REAL(read), fd, buffer, size, &result))
		return result;
	STREAM("read", READ, size, REAL(read)(fd, buffer, size));
}

HOOK(ssize_t, __read_chk, int fd, void *buffer, size_t size, size_t room)
{
	if (size > room)
		return REAL(__read_chk)(fd, buffer, size, room);
	return hook_read(fd, buffer, size);
}

HOOK(ssize_t, readv, int fd, const struct iovec *vector, int count)
{
	STREAM("read", READ, vector_length(fd, vector, count), REAL(readv)(fd, vector, count));
}

#define POSITIONED_HOOK(name, kind, arguments, ...)                                      \
	static NOINLINE ssize_t name##_anew(__VA_ARGS__);                                \
	HOOK(ssize_t, name, __VA_ARGS__)                                                 \
	{                                                                                \
		RESUME_SUM(kind, at, size, REAL(name) arguments, name##_anew arguments); \
	}                                                                                \
	static ssize_t name##_anew(__VA_ARGS__)                                          \
	{                                                                                \
		TRANSFER(kind, at, size, REAL(name) arguments);                          \
	}

#define POSITIONED_HOOKS(offset_t, pread, pread_chk, preadv, preadv2, pwrite)                   \
	POSITIONED_HOOK(pread, READ, (fd, buffer, size, at), int fd, void *buffer, size_t size, \
			offset_t at)                                                            \
	POSITIONED_HOOK(pread_chk, READ, (fd, buffer, size, at, room), int fd, void *buffer,    \
			size_t size, offset_t at, size_t room)                                  \
	POSITIONED_HOOK(pwrite, WRITE, (fd, buffer, size, at), int fd, const void *buffer,      \
			size_t size, offset_t at)                                               \
	HOOK(ssize_t, preadv, int fd, const struct iovec *vector, int count, offset_t at)       \
	{                                                                                       \
		TRANSFER(READ, at, vector_length(fd, vector, count),                            \
			 REAL(preadv)(fd, vector, count, at));                                  \
	}                                                                                       \
	HOOK(ssize_t, preadv2, int fd, const struct iovec *vector, int count, offset_t at,      \
	     int flags)                                                                         \
	{                                                                                       \
		TRANSFER(READ, at, vector_length(fd, vector, count),                            \
			 REAL(preadv2)(fd, vector, count, at, flags));                          \
	}

POSITIONED_HOOKS(long, pread, __pread_chk, preadv, preadv2, pwrite)
POSITIONED_HOOKS(int64_t, pread64, __pread64_chk, preadv64, preadv64v2, pwrite64)

static NOINLINE ssize_t write_anew(int fd, const void *buffer, size_t size);

HOOK(ssize_t, write, int fd, const void *buffer, size_t size)
{
	RESUME_SUM(WRITE, AT_POSITION, size, REAL(write)(fd, buffer, size),
		   write_anew(fd, buffer, size));
}

static ssize_t write_anew(int fd, const void *buffer, size_t size)
{
	if (in_wine())
		esync_signal(__builtin_return_address(0), fd, size);
	if (in_wine() && wine_write(fd, &(struct iovec){ (void *)buffer, size }, 1))
		return REAL(write)(fd, buffer, size);
	STREAM("write", WRITE, size, REAL(write)(fd, buffer, size));
}

HOOK(ssize_t, writev, int fd, const struct iovec *vector, int count)
{
	if (in_wine() && wine_write(fd, vector, count))
		return REAL(writev)(fd, vector, count);
	STREAM("write", WRITE, vector_length(fd, vector, count), REAL(writev)(fd, vector, count));
}

/* libc's own read() and write() in these would pass by the hooks. */
HOOK(int, eventfd_read, int fd, uint64_t *value)
{
	channel_using(fd, DIRECTION_READ);
	TIMED("read", recording_sync(), REAL(eventfd_read)(fd, value),
	      peer_exchanged(&slow, fd, DIRECTION_READ, result ?: (ssize_t)sizeof(*value)));
}

HOOK(int, eventfd_write, int fd, uint64_t value)
{
	channel_using(fd, DIRECTION_WRITE);
	return REAL(eventfd_write)(fd, value);
}

HOOK(int, fsync, int fd)
{
	TRANSFER(SYNC, 0, 0, REAL(fsync)(fd));
}

HOOK(int, fdatasync, int fd)
{
	TRANSFER(SYNC, 0, 0, REAL(fdatasync)(fd));
}
