// SPDX-License-Identifier: MIT
#include "trace/syscalls.h"

#include <string.h>

/*
 * Linux 6.7 added this call, in which a game can block, so Debian 12's headers lack it. Since
 * Linux 5.1 a new call has the same number on all of these architectures.
 */
#define NR_FUTEX_WAIT 455

/* syscall-names writes these lists during the build, from the kernel's headers. */
static const char *const names[][KTR_SYSCALL_NUMBERS] = {
	[KTR_ABI_X86_64] = {
#include "syscalls/x86_64.h"
	},
	[KTR_ABI_I386] = {
#include "syscalls/i386.h"
	},
	[KTR_ABI_ARM64] = {
#include "syscalls/arm64.h"
	},
};

enum ktr_syscall_abi ktr_syscall_abi(const char *arch, bool compat)
{
	if (!arch || !strcmp(arch, "x86_64"))
		return compat ? KTR_ABI_I386 : KTR_ABI_X86_64;
	return !compat && !strcmp(arch, "aarch64") ? KTR_ABI_ARM64 : KTR_ABI_UNKNOWN;
}

const char *ktr_syscall_name(enum ktr_syscall_abi abi, int64_t number)
{
	if (abi == KTR_ABI_UNKNOWN || number < 0 || number >= KTR_SYSCALL_NUMBERS)
		return NULL;
	return number == NR_FUTEX_WAIT ? "futex_wait" : names[abi][number];
}
