// SPDX-License-Identifier: MIT
/* Whether OpenGL is to be recorded. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <katra/ioctl.h>
#include <katra/shared.h>

#include "opengl.h"

uint32_t opengl_groups = KATRA_GROUP_OPENGL;

/* Settled at the first time of asking, since a program may clear its environment later. */
bool opengl_wanted(void)
{
	static enum {
		UNKNOWN,
		YES,
		NO
	} wanted;

	if (!load_acquire(&wanted)) {
		const char *groups = getenv(KATRA_ENV_GROUPS);

		store_release(&wanted, !groups || strstr(groups, "opengl") ? YES : NO);
	}
	return wanted == YES;
}

/* A module that is older than the group cannot turn it on. Then it goes with the program's own. */
void opengl_choose_groups(void)
{
	struct katra_hello hello = { .size = sizeof(hello), .version = KATRA_ABI_VERSION };
	int saved = errno;
	long fd;

	if (!getenv(KATRA_ENV_TOKEN) && !getenv(KATRA_ENV_IDLE))
		return;
	fd = plain_syscall(SYS_openat, AT_FDCWD, (long)KATRA_DEVICE, O_RDWR | O_CLOEXEC, 0);
	if (fd >= 0) {
		if (!ioctl((int)fd, KATRA_IOC_HELLO, &hello) &&
		    !(hello.groups & KATRA_GROUP_OPENGL))
			opengl_groups = KATRA_GROUP_APP;
		plain_syscall(SYS_close, fd, 0, 0, 0);
	}
	errno = saved;
}
