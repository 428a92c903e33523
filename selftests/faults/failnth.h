/* SPDX-License-Identifier: MIT */
/* The kernel's fault injection: fails the calling thread's Nth allocation or copy from now. */
#ifndef KATRA_SELFTESTS_FAILNTH_H
#define KATRA_SELFTESTS_FAILNTH_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static inline int fail_nth_file(void)
{
	static int fd;

	fd = fd ?: open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
	if (fd < 0)
		err(1, "cannot open fail-nth");
	return fd;
}

static inline void fail_nth(long n)
{
	char text[24];
	int length = snprintf(text, sizeof(text), "%ld", n);

	/* The write's own copy can be the one that fails. */
	while (pwrite(fail_nth_file(), text, length, 0) < 0)
		if (errno != EFAULT)
			err(1, "cannot write fail-nth");
}

/* Ends the injection, and says whether it had struck. */
static inline bool fail_nth_struck(void)
{
	char left = 0;
	bool struck = pread(fail_nth_file(), &left, 1, 0) == 1 && left == '0';

	fail_nth(0);
	return struck;
}

#endif
