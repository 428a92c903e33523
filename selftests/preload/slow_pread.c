// SPDX-License-Identifier: MIT
/* Comes after katra's preload, as a disk that is slow at one offset. */
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/clock.h"

#define SLOW_OFFSET 4242
#define SLOW_NS (30 * NS_PER_MS)

__attribute__((visibility("default"))) ssize_t pread64(int fd, void *buffer, size_t size,
						       int64_t at)
{
	for (uint64_t end = monotonic_ns() + SLOW_NS; at == SLOW_OFFSET && monotonic_ns() < end;)
		continue;
	return syscall(SYS_pread64, fd, buffer, size, at);
}
