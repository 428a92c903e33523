// SPDX-License-Identifier: MIT
/* Wine 11 keeps Windows objects in the kernel, as fds that /dev/ntsync makes. */
#include <linux/ioctl.h>

#include "objects.h"
#include "util/clock.h"

/* From <linux/ntsync.h>, which came with Linux 6.14. */
struct ntsync_wait {
	uint64_t deadline_ns, objects;
	uint32_t count, index, flags, owner, alert, pad;
};

#define NTSYNC_REALTIME 0x1
#define NTSYNC_SEMAPHORE_RELEASE _IOWR('N', 0x81, uint32_t)
#define NTSYNC_WAIT_ANY _IOWR('N', 0x82, struct ntsync_wait)
#define NTSYNC_WAIT_ALL _IOWR('N', 0x83, struct ntsync_wait)
#define NTSYNC_MUTEX_UNLOCK _IOWR('N', 0x85, uint32_t[2])
#define NTSYNC_EVENT_SET _IOR('N', 0x88, uint32_t)
#define NTSYNC_EVENT_PULSE _IOR('N', 0x8a, uint32_t)

static bool begin_wait(struct object_wait *wait, const struct ntsync_wait *arguments, bool all)
{
	const int *fds;
	uint32_t count;

	if (!readable(arguments, sizeof(*arguments)))
		return false;
	/* Games poll objects with a timeout of 0, thousands of times a frame. */
	if (!(arguments->flags & NTSYNC_REALTIME) && arguments->deadline_ns <= monotonic_ns())
		return false;
	fds = (const int *)(uintptr_t)arguments->objects;
	count = MIN(arguments->count, OBJECTS_MAX);
	if (!readable(fds, count * sizeof(*fds)))
		count = 0;
	wait->objects = (struct objects){ .all = all, .count = count };
	for (uint32_t i = 0; i < count; i++)
		wait->objects.list[i] = object_of_fd(fds[i]);
	object_wait_begin(wait, count ? address_of_fd(*fds) : NULL);
	return true;
}

bool ntsync_begin(struct object_wait *wait, int fd, unsigned long request, const void *argument)
{
	if (_IOC_TYPE(request) != 'N' || !recording_sync())
		return false;
	switch ((uint32_t)request) {
	case NTSYNC_WAIT_ANY:
	case NTSYNC_WAIT_ALL:
		return begin_wait(wait, argument, (uint32_t)request == NTSYNC_WAIT_ALL);
	case NTSYNC_SEMAPHORE_RELEASE:
	case NTSYNC_MUTEX_UNLOCK:
	case NTSYNC_EVENT_SET:
	case NTSYNC_EVENT_PULSE:
		signal_waiters(KATRA_SYNC_EVENT, address_of_fd(fd));
		/* A mutex may be held several times over. */
		object_signalled(object_of_fd(fd), (uint32_t)request != NTSYNC_MUTEX_UNLOCK);
		return false;
	default:
		return false;
	}
}

void ntsync_end(struct object_wait *wait, const void *argument, int result)
{
	const struct ntsync_wait *arguments = argument;
	uint32_t status = STATUS_KERNEL_APC;

	if (!result)
		status = arguments->index == arguments->count ? STATUS_USER_APC : arguments->index;
	else if (errno == EOWNERDEAD)
		status = STATUS_ABANDONED_WAIT_0 + arguments->index;
	else if (errno == ETIMEDOUT)
		status = STATUS_TIMEOUT;
	object_wait_end(wait, status);
}
