// SPDX-License-Identifier: MIT
/* Goes behind the preload, in place of a slow name server and a slow driver. It asks nobody. */
#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOCK(type, name, ...)                                                                \
	__attribute__((visibility("default"))) type mock_##name(__VA_ARGS__) __asm__(#name); \
	type mock_##name(__VA_ARGS__)

#define AGAIN (-3)

__attribute__((visibility("default"))) const int mock_is_loaded = 1;

static void dawdle(void)
{
	static const long time[] = { 0, 10000000 };

	syscall(SYS_nanosleep, time, NULL);
	errno = EDOM;
}

MOCK(int, getaddrinfo, const char *host)
{
	if (!strcmp(host, "quick.invalid"))
		return 0;
	dawdle();
	return strcmp(host, "dead.invalid") ? 0 : AGAIN;
}

MOCK(int, getnameinfo, void)
{
	dawdle();
	return 0;
}

MOCK(int, gethostbyname_r, void)
{
	dawdle();
	return 0;
}

static int control(unsigned long request, long argument)
{
	if (request)
		dawdle();
	return (int)argument;
}

MOCK(int, ioctl, int fd, unsigned long request, long argument)
{
	return control(request, argument);
}

MOCK(int, __ioctl_time64, int fd, unsigned long request, long argument)
{
	return control(request, argument);
}
