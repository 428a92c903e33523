// SPDX-License-Identifier: MIT
/* A session of the module. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "process.h"

/* Far from the low numbers that a program expects to get, and under the usual limit of 1024. */
#define LOWEST_FD 900

#ifdef __i386__
#undef SYS_fcntl
#define SYS_fcntl SYS_fcntl64
#endif

static bool greet(long fd)
{
	struct katra_hello hello = { .size = sizeof(hello), .version = KATRA_ABI_VERSION };

	return !sys(ioctl, fd, KATRA_IOC_HELLO, &hello);
}

static long join(long fd, struct katra_attach *attach)
{
	*attach = (struct katra_attach){ .size = sizeof(*attach) };
	memcpy(attach->token, settings.token, sizeof(attach->token));
	return sys(ioctl, fd, KATRA_IOC_ATTACH, attach);
}

/*
 * Opens the device in place of @stale. That number is never closed: the program has closed it,
 * and may be using it for a file of its own.
 */
static long reopen(int stale)
{
	long fd = sys(openat, AT_FDCWD, KATRA_DEVICE, O_RDWR | O_CLOEXEC), high;
	int current = stale + 1;
	struct katra_attach attach;

	if (fd < 0)
		return fd;
	high = sys(fcntl, fd, F_DUPFD_CLOEXEC, LOWEST_FD);
	/* Under a lower limit, at least not in the place of a closed standard stream. */
	if (high < 0 && fd <= STDERR_FILENO)
		high = sys(fcntl, fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (high >= 0) {
		sys(close, fd);
		fd = high;
	}
	if (greet(fd) && !join(fd, &attach) &&
	    __atomic_compare_exchange_n(&process.fd_plus_one, &current, fd + 1, false,
					__ATOMIC_RELAXED, __ATOMIC_RELAXED))
		return fd;
	sys(close, fd);
	return current - 1 == stale ? -ENODEV : current - 1;
}

static int current_fd(void)
{
	return __atomic_load_n(&process.fd_plus_one, __ATOMIC_RELAXED) - 1;
}

long device_call(unsigned int request, void *argument)
{
	int fd = current_fd();
	long result = fd < 0 ? -EBADF : sys(ioctl, fd, request, argument);

	/* Any other error could be the module's, or that of a file which now has the number. */
	if (!result || result == -ENOSPC || result == -ENOTCONN || (fd >= 0 && greet(fd)))
		return result;
	result = reopen(fd);
	return result < 0 ? result : sys(ioctl, result, request, argument);
}

/* If there is no room for it, the ioctl takes every event. */
static void map_ring(void)
{
	/* The first module has only the second. */
	if (load_acquire(&settings.mute) ||
	    !ring_map_parts(current_fd(), KATRA_MAP_USER_TABLE, KATRA_MAP_WAKING_BODY))
		ring_map_parts(current_fd(), KATRA_MAP_USER_TABLE, KATRA_MAP_USER_BODY);
}

void device_map_ring(void)
{
	int fd = current_fd();

	if ((fd >= 0 && greet(fd)) || reopen(fd) >= 0)
		map_ring();
}

uint32_t device_attach(void)
{
	struct katra_attach attach = { .size = sizeof(attach) };

	memcpy(attach.token, settings.token, sizeof(attach.token));
	if (device_call(KATRA_IOC_ATTACH, &attach) ||
	    (!process.has_control && !control_map(current_fd()))) {
		control_clear();
		return 0;
	}
	process.time_offset_ns = attach.time_offset_ns;
	process.ring_size = attach.user;
	if (attach.session)
		map_ring();
	return attach.session;
}
