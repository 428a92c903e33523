// SPDX-License-Identifier: MIT
/* Requests to a device's driver. */
#include <stdarg.h>

#include "file.h"
#include "sandbox.h"
#include "slow.h"

static void controlled(const struct slow_call *call, int fd)
{
	uint64_t path = sandboxed() ? 0 : fd_lookup(fd).key;

	if (path)
		slow_write(call, KATRA_CALLS_DEVICE, path, false);
}

#define IOCTL_HOOK(name)                                                             \
	HOOK(int, name, int fd, unsigned long request, ...)                          \
	{                                                                            \
		void *argument = NEXT_WORD(request);                                 \
                                                                                     \
		TIMED("ioctl", recording_files(), REAL(name)(fd, request, argument), \
		      controlled(&slow, fd));                                        \
	}

IOCTL_HOOK(ioctl)
#ifdef __i386__
IOCTL_HOOK(__ioctl_time64)
#endif
