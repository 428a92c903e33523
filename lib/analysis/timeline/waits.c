// SPDX-License-Identifier: MIT
#include "analysis/timeline/waits.h"

#include <string.h>

#include "util/macros.h"

/* A trace can make a symbol as long as it likes. */
#define SYMBOL_SEARCHED 63

/* A trace may come from another architecture, so the numbers cannot be this machine's. */
const struct syscall syscalls[] = {
	{ NULL, SYSCALL_OTHER, { -1, -1, -1 } },
	{ NULL, SYSCALL_NONE, { -1, -1, -1 } },
	{ "nanosleep", SYSCALL_SLEEP, { 35, 101, 162 } },
	{ "clock_nanosleep", SYSCALL_SLEEP, { 230, 115, 267 } },
	{ "clock_nanosleep", SYSCALL_SLEEP, { -1, -1, 407 } },
	{ "restart_syscall", SYSCALL_TIMED, { 219, 128, 0 } },
	{ "pause", SYSCALL_TIMED, { 34, -1, 29 } },
	{ "sigsuspend", SYSCALL_TIMED, { 130, 133, 179 } },
	{ "sigtimedwait", SYSCALL_TIMED, { 128, 137, 177 } },
	{ "futex", SYSCALL_TIMED, { 202, 98, 240 } },
	{ "futex", SYSCALL_TIMED, { 455, 455, 422 } },
	{ "futex_waitv", SYSCALL_TIMED, { 449, 449, 449 } },
	{ "select", SYSCALL_TIMED, { 23, -1, 142 } },
	{ "pselect", SYSCALL_TIMED, { 270, 72, 308 } },
	{ "pselect", SYSCALL_TIMED, { -1, -1, 413 } },
	{ "poll", SYSCALL_TIMED, { 7, -1, 168 } },
	{ "ppoll", SYSCALL_TIMED, { 271, 73, 309 } },
	{ "ppoll", SYSCALL_TIMED, { -1, -1, 414 } },
	{ "epoll_wait", SYSCALL_TIMED, { 232, -1, 256 } },
	{ "epoll_pwait", SYSCALL_TIMED, { 281, 22, 319 } },
	{ "epoll_pwait2", SYSCALL_TIMED, { 441, 441, 441 } },
	{ "semtimedop", SYSCALL_TIMED, { 220, 192, 420 } },
	{ "read", SYSCALL_FILE, { 0, 63, 3 } },
	{ "write", SYSCALL_FILE, { 1, 64, 4 } },
	{ "pread", SYSCALL_FILE, { 17, 67, 180 } },
	{ "pwrite", SYSCALL_FILE, { 18, 68, 181 } },
	{ "readv", SYSCALL_FILE, { 19, 65, 145 } },
	{ "writev", SYSCALL_FILE, { 20, 66, 146 } },
	{ "preadv", SYSCALL_FILE, { 295, 69, 333 } },
	{ "pwritev", SYSCALL_FILE, { 296, 70, 334 } },
	{ "preadv2", SYSCALL_FILE, { 327, 286, 378 } },
	{ "pwritev2", SYSCALL_FILE, { 328, 287, 379 } },
	{ "sendfile", SYSCALL_FILE, { 40, 71, 239 } },
	{ "copy_file_range", SYSCALL_FILE, { 326, 285, 377 } },
	{ "readahead", SYSCALL_FILE, { 187, 213, 225 } },
	{ "open", SYSCALL_FILE, { 2, -1, 5 } },
	{ "openat", SYSCALL_FILE, { 257, 56, 295 } },
	{ "stat", SYSCALL_FILE, { 4, -1, 195 } },
	{ "lstat", SYSCALL_FILE, { 6, -1, 196 } },
	{ "fstatat", SYSCALL_FILE, { 262, 79, 300 } },
	{ "statx", SYSCALL_FILE, { 332, 291, 383 } },
	{ "access", SYSCALL_FILE, { 21, 48, 33 } },
	{ "getdents", SYSCALL_FILE, { 217, 61, 220 } },
	{ "rename", SYSCALL_FILE, { 82, 38, 38 } },
	{ "unlink", SYSCALL_FILE, { 87, 35, 10 } },
	{ "ftruncate", SYSCALL_FILE, { 77, 46, 194 } },
	{ "fallocate", SYSCALL_FILE, { 285, 47, 324 } },
	{ "fsync", SYSCALL_FILE, { 74, 82, 118 } },
	{ "fdatasync", SYSCALL_FILE, { 75, 83, 148 } },
	{ "sync", SYSCALL_FILE, { 162, 81, 36 } },
	{ "syncfs", SYSCALL_FILE, { 306, 267, 344 } },
	{ "msync", SYSCALL_FILE, { 26, 227, 144 } },
	{ "io_getevents", SYSCALL_FILE, { 208, 4, 247 } },
	{ "ioctl", SYSCALL_DEVICE, { 16, 29, 54 } },
	{ "io_uring_enter", SYSCALL_DEVICE, { 426, 426, 426 } },
	{ "sched_yield", SYSCALL_OTHER, { 24, 124, 158 } },
	{ "close", SYSCALL_OTHER, { 3, 57, 6 } },
	{ "mmap", SYSCALL_OTHER, { 9, 222, 192 } },
	{ "munmap", SYSCALL_OTHER, { 11, 215, 91 } },
	{ "mprotect", SYSCALL_OTHER, { 10, 226, 125 } },
	{ "madvise", SYSCALL_OTHER, { 28, 233, 219 } },
	{ "connect", SYSCALL_OTHER, { 42, 203, 362 } },
	{ "accept", SYSCALL_OTHER, { 43, 202, -1 } },
	{ "accept4", SYSCALL_OTHER, { 288, 242, 364 } },
	{ "sendto", SYSCALL_OTHER, { 44, 206, 369 } },
	{ "recvfrom", SYSCALL_OTHER, { 45, 207, 371 } },
	{ "sendmsg", SYSCALL_OTHER, { 46, 211, 370 } },
	{ "recvmsg", SYSCALL_OTHER, { 47, 212, 372 } },
	{ "socketcall", SYSCALL_OTHER, { -1, -1, 102 } },
	{ "clone", SYSCALL_OTHER, { 56, 220, 120 } },
	{ "clone3", SYSCALL_OTHER, { 435, 435, 435 } },
	{ "vfork", SYSCALL_OTHER, { 58, -1, 190 } },
	{ "execve", SYSCALL_OTHER, { 59, 221, 11 } },
	{ "wait4", SYSCALL_OTHER, { 61, 260, 114 } },
	{ "waitid", SYSCALL_OTHER, { 247, 95, 284 } },
	{ "semop", SYSCALL_OTHER, { 65, 193, -1 } },
	{ "msgrcv", SYSCALL_OTHER, { 70, 188, 401 } },
	{ "fcntl", SYSCALL_OTHER, { 72, 25, 221 } },
	{ "flock", SYSCALL_OTHER, { 73, 32, 143 } },
	{ "membarrier", SYSCALL_OTHER, { 324, 283, 375 } },
};

static void fill(uint8_t *table, int column)
{
	for (size_t i = 0; i < ARRAY_SIZE(syscalls); i++)
		if (syscalls[i].numbers[column] >= 0)
			table[syscalls[i].numbers[column]] = i;
}

void syscall_index_init(struct syscall_index *index, const char *arch)
{
	memset(index, 0, sizeof(*index));
	if (!arch || !strcmp(arch, "x86_64")) {
		fill(index->of[0], 0);
		fill(index->of[1], 2);
	} else if (!strcmp(arch, "aarch64")) {
		fill(index->of[0], 1);
	}
}

/* A new kind of wait is one row here. Whoever ends such a wait is not blamed for it. */
const struct known_site known_sites[] = {
	{ NULL, CAUSE_UNKNOWN },
	{ "nanosleep", CAUSE_SLEEP },
	{ "do_wait_intr_irq", CAUSE_SLEEP },
	{ "timerfd", CAUSE_SLEEP },
	{ "over_high", CAUSE_RECLAIM, .within_faults = true },
	{ "reclaim", CAUSE_RECLAIM, .within_faults = true },
	{ "dma_fence", CAUSE_GPU_WAIT },
	{ "drm_syncobj", CAUSE_GPU_WAIT },
	{ "vblank", CAUSE_PACING },
	{ "freezer", CAUSE_STOPPED, .within_faults = true },
	{ "refrigerator", CAUSE_STOPPED, .within_faults = true },
};

uint8_t known_site_find(const char *symbol, bool woken_by_task)
{
	size_t length = strnlen(symbol, SYMBOL_SEARCHED);

	for (size_t i = 1; i < ARRAY_SIZE(known_sites); i++) {
		const struct known_site *site = &known_sites[i];

		/* A timerfd shares its wait function with an eventfd, which a task signals. */
		if (memmem(symbol, length, site->part, strlen(site->part)))
			return site->cause == CAUSE_SLEEP && woken_by_task ? 0 : i;
	}
	return 0;
}
