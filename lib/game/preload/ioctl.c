// SPDX-License-Identifier: MIT
/* Requests to a device's driver. */
#include <stdarg.h>

#include "file.h"
#include "game/wine/unix/objects.h"
#include "sandbox.h"
#include "slow.h"

static void controlled(const struct slow_call *call, int fd)
{
	uint64_t path = sandboxed() ? 0 : fd_lookup(fd).key;

	if (path)
		slow_write(call, KATRA_CALLS_DEVICE, path, false);
}

typedef int ioctl_function(int fd, unsigned long request, ...);

static int control(ioctl_function *real, int fd, unsigned long request, void *argument)
{
	struct object_wait wait;
	int status;

	if (!ntsync_begin(&wait, fd, request, argument))
		TIMED("ioctl", recording_files(), real(fd, request, argument),
		      controlled(&slow, fd));
	status = real(fd, request, argument);
	ntsync_end(&wait, argument, status);
	return status;
}

#define IOCTL_HOOK(name)                                                     \
	HOOK(int, name, int fd, unsigned long request, ...)                  \
	{                                                                    \
		return control(REAL(name), fd, request, NEXT_WORD(request)); \
	}

IOCTL_HOOK(ioctl)
#ifdef __i386__
IOCTL_HOOK(__ioctl_time64)
#endif
