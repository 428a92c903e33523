/* SPDX-License-Identifier: MIT */
/* The names of system calls. A trace may come from another architecture than this machine's. */
#ifndef KATRA_TRACE_SYSCALLS_H
#define KATRA_TRACE_SYSCALLS_H

#include <stdbool.h>
#include <stdint.h>

/* Every number that has a name is below this. */
#define KTR_SYSCALL_NUMBERS 1024

enum ktr_syscall_abi {
	KTR_ABI_UNKNOWN,
	KTR_ABI_X86_64,
	KTR_ABI_I386,
	KTR_ABI_ARM64,
};

/* @arch is the trace's property of that name, or NULL. @compat is for a 32-bit program's call. */
enum ktr_syscall_abi ktr_syscall_abi(const char *arch, bool compat);

/* The kernel's name, such as "pread64" or "futex_time64", or NULL. */
const char *ktr_syscall_name(enum ktr_syscall_abi abi, int64_t number);

#endif
