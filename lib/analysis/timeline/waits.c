// SPDX-License-Identifier: MIT
#include "analysis/timeline/waits.h"

#include <string.h>

#include "util/macros.h"

/* A trace can make a symbol as long as it likes. */
#define SYMBOL_SEARCHED 63

const struct syscall syscalls[] = {
	{ NULL, SYSCALL_OTHER },
	{ NULL, SYSCALL_NONE },
	{ "nanosleep", SYSCALL_SLEEP },
	{ "clock_nanosleep", SYSCALL_SLEEP, { "clock_nanosleep_time64" } },
	{ "restart_syscall", SYSCALL_TIMED },
	{ "pause", SYSCALL_TIMED },
	{ "sigsuspend", SYSCALL_TIMED, { "rt_sigsuspend" } },
	{ "sigtimedwait", SYSCALL_TIMED, { "rt_sigtimedwait" } },
	{ "futex", SYSCALL_TIMED, { "futex_wait", "futex_time64" } },
	{ "futex_waitv", SYSCALL_TIMED },
	{ "select", SYSCALL_TIMED, { "_newselect" } },
	{ "pselect", SYSCALL_TIMED, { "pselect6", "pselect6_time64" } },
	{ "poll", SYSCALL_TIMED },
	{ "ppoll", SYSCALL_TIMED, { "ppoll_time64" } },
	{ "epoll_wait", SYSCALL_TIMED },
	{ "epoll_pwait", SYSCALL_TIMED },
	{ "epoll_pwait2", SYSCALL_TIMED },
	{ "semtimedop", SYSCALL_TIMED, { "semtimedop_time64" } },
	{ "read", SYSCALL_FILE },
	{ "write", SYSCALL_FILE },
	{ "pread", SYSCALL_FILE, { "pread64" } },
	{ "pwrite", SYSCALL_FILE, { "pwrite64" } },
	{ "readv", SYSCALL_FILE },
	{ "writev", SYSCALL_FILE },
	{ "preadv", SYSCALL_FILE },
	{ "pwritev", SYSCALL_FILE },
	{ "preadv2", SYSCALL_FILE },
	{ "pwritev2", SYSCALL_FILE },
	{ "sendfile", SYSCALL_FILE, { "sendfile64" } },
	{ "copy_file_range", SYSCALL_FILE },
	{ "readahead", SYSCALL_FILE },
	{ "open", SYSCALL_FILE },
	{ "openat", SYSCALL_FILE },
	{ "stat", SYSCALL_FILE, { "stat64" } },
	{ "lstat", SYSCALL_FILE, { "lstat64" } },
	{ "fstatat", SYSCALL_FILE, { "newfstatat", "fstatat64" } },
	{ "statx", SYSCALL_FILE },
	{ "access", SYSCALL_FILE, { "faccessat" } },
	{ "getdents", SYSCALL_FILE, { "getdents64" } },
	{ "rename", SYSCALL_FILE, { "renameat" } },
	{ "unlink", SYSCALL_FILE, { "unlinkat" } },
	{ "ftruncate", SYSCALL_FILE, { "ftruncate64" } },
	{ "fallocate", SYSCALL_FILE },
	{ "fsync", SYSCALL_FILE },
	{ "fdatasync", SYSCALL_FILE },
	{ "sync", SYSCALL_FILE },
	{ "syncfs", SYSCALL_FILE },
	{ "msync", SYSCALL_FILE },
	{ "io_getevents", SYSCALL_FILE },
	{ "ioctl", SYSCALL_DEVICE },
	{ "io_uring_enter", SYSCALL_DEVICE },
	{ "sched_yield", SYSCALL_OTHER },
	{ "close", SYSCALL_OTHER },
	{ "mmap", SYSCALL_OTHER, { "mmap2" } },
	{ "munmap", SYSCALL_OTHER },
	{ "mprotect", SYSCALL_OTHER },
	{ "madvise", SYSCALL_OTHER },
	{ "connect", SYSCALL_OTHER },
	{ "accept", SYSCALL_OTHER },
	{ "accept4", SYSCALL_OTHER },
	{ "sendto", SYSCALL_OTHER },
	{ "recvfrom", SYSCALL_OTHER },
	{ "sendmsg", SYSCALL_OTHER },
	{ "recvmsg", SYSCALL_OTHER },
	{ "socketcall", SYSCALL_OTHER },
	{ "clone", SYSCALL_OTHER },
	{ "clone3", SYSCALL_OTHER },
	{ "vfork", SYSCALL_CHILD },
	{ "execve", SYSCALL_OTHER },
	{ "wait4", SYSCALL_CHILD },
	{ "waitid", SYSCALL_CHILD },
	{ "semop", SYSCALL_OTHER },
	{ "msgrcv", SYSCALL_OTHER },
	{ "fcntl", SYSCALL_OTHER, { "fcntl64" } },
	{ "flock", SYSCALL_OTHER },
	{ "membarrier", SYSCALL_OTHER },
};

static bool is_called(const struct syscall *syscall, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(syscall->aliases) && syscall->aliases[i]; i++)
		if (!strcmp(syscall->aliases[i], name))
			return true;
	return syscall->name && !strcmp(syscall->name, name);
}

static uint8_t row_of(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(syscalls); i++)
		if (is_called(&syscalls[i], name))
			return i;
	return 0;
}

void syscall_index_init(struct syscall_index *index, const char *arch)
{
	for (int compat = 0; compat < 2; compat++) {
		enum ktr_syscall_abi abi = ktr_syscall_abi(arch, compat);

		for (int number = 0; number < KTR_SYSCALL_NUMBERS; number++)
			index->of[compat][number] = row_of(ktr_syscall_name(abi, number));
	}
}

const char *syscall_name(const struct dictionary *dictionary, uint64_t key)
{
	return ktr_syscall_name(ktr_syscall_abi(dictionary_property(dictionary, "arch"), key % 2),
				(int64_t)(key / 2) - 1);
}

/* A new kind of wait is one row here. Whoever ends such a wait is seldom blamed for it. */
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
	{ "balance_dirty_pages", CAUSE_DIRTY_PAGES, .within_faults = true },

	/* Opening a FIFO waits for its other end, and for no disk. */
	{ "fifo_open", CAUSE_BLOCKED, .followed = true },
	{ "wait_for_partner", CAUSE_BLOCKED, .followed = true },

	/* Of ext4, btrfs, XFS and F2FS. */
	{ "jbd2", CAUSE_JOURNAL },
	{ "wait_transaction_", CAUSE_JOURNAL },
	{ "add_transaction_credits", CAUSE_JOURNAL },
	{ "start_this_handle", CAUSE_JOURNAL },
	{ "wait_current_trans", CAUSE_JOURNAL },
	{ "wait_for_commit", CAUSE_JOURNAL },
	{ "wait_log_commit", CAUSE_JOURNAL },
	{ "btrfs_commit_transaction", CAUSE_JOURNAL },
	{ "xlog_", CAUSE_JOURNAL },
	{ "f2fs_issue_checkpoint", CAUSE_JOURNAL },

	{ "wait_rcu_gp", CAUSE_RCU },
	{ "synchronize_rcu", CAUSE_RCU },
	{ "synchronize_srcu", CAUSE_RCU },
	{ "exp_funnel_lock", CAUSE_RCU },
	{ "rcu_barrier", CAUSE_RCU },

	/* A lock's own functions count as the scheduler's, so the site is whoever takes it. */
	{ "mmap_pgoff", CAUSE_MMAP_LOCK, .hard = true },
	{ "vm_munmap", CAUSE_MMAP_LOCK, .hard = true },
	{ "do_mprotect_pkey", CAUSE_MMAP_LOCK, .hard = true },
	{ "sys_brk", CAUSE_MMAP_LOCK, .hard = true },
	{ "sys_mremap", CAUSE_MMAP_LOCK, .hard = true },
	{ "do_mremap", CAUSE_MMAP_LOCK, .hard = true },
	{ "do_madvise", CAUSE_MMAP_LOCK, .hard = true },
	{ "madvise_lock", CAUSE_MMAP_LOCK, .hard = true },
	{ "mmap_read_lock", CAUSE_MMAP_LOCK, .within_faults = true, .hard = true },
	{ "mmap_write_lock", CAUSE_MMAP_LOCK, .hard = true },
	{ "lock_mm_and_find_vma", CAUSE_MMAP_LOCK, .within_faults = true, .hard = true },
	{ "do_user_addr_fault", CAUSE_MMAP_LOCK, .within_faults = true, .hard = true },
	{ "vma_start_write", CAUSE_MMAP_LOCK, .hard = true },

	/* The kernel sleeps for 10 ms in the trap, and lets one offender go on at a time. */
	{ "split_lock", CAUSE_SPLIT_LOCK },
	{ "msleep_interruptible", CAUSE_SPLIT_LOCK, .outside_syscalls = true },
};

uint8_t known_site_find(const char *symbol)
{
	size_t length = strnlen(symbol, SYMBOL_SEARCHED);

	for (size_t i = 1; i < ARRAY_SIZE(known_sites); i++)
		if (memmem(symbol, length, known_sites[i].part, strlen(known_sites[i].part)))
			return i;
	return 0;
}
