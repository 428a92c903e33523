// SPDX-License-Identifier: MIT
#include "record/observe/memory.h"

#include <sys/uio.h>

#include "util/macros.h"

/* The kernel stops at the first page that it cannot read, and refuses a device's memory. */
size_t copy_from_process(uint32_t pid, void *to, uint64_t from, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)(uintptr_t)from, size };
	ssize_t copied = process_vm_readv((pid_t)pid, &local, 1, &remote, 1, 0);

	return MAX(copied, 0) & ~7;
}
