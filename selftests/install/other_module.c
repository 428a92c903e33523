// SPDX-License-Identifier: MIT
/*
 * A preload that makes the loaded module answer as another release would. $OTHER_MODULE is
 * "RELEASE OLDEST-ABI NEWEST-ABI GROUPS", with the groups that it knows as a mask in hex.
 */
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <katra/ioctl.h>

#include "util/macros.h"

static int refuse(int cause)
{
	errno = cause;
	return -1;
}

static int answer(int fd, unsigned long request, void *argument)
{
	const char *release = getenv("OTHER_MODULE") ?: "";
	int length = (int)strcspn(release, " ");
	const struct katra_create *create = argument;
	struct katra_hello *hello = argument;
	char *rest;
	uint32_t oldest = strtoul(release + length, &rest, 10);
	uint32_t newest = strtoul(rest, &rest, 10);
	uint32_t groups = strtoul(rest, NULL, 16);
	int result;

	if (request == KATRA_IOC_HELLO && hello->version < oldest)
		return refuse(EPROTONOSUPPORT);
	if (request == KATRA_IOC_CREATE && (create->groups & ~groups))
		return refuse(EINVAL);
	result = (int)syscall(SYS_ioctl, fd, request, argument);
	if (!result && request == KATRA_IOC_HELLO) {
		hello->version = MIN(hello->version, newest);
		hello->groups = groups;
		snprintf(hello->release, sizeof(hello->release), "%.*s", length, release);
	}
	return result;
}

__attribute__((visibility("default"))) int ioctl(int fd, unsigned long request, ...)
{
	void *argument;
	va_list args;

	va_start(args, request);
	argument = va_arg(args, void *);
	va_end(args);
	return answer(fd, request, argument);
}
