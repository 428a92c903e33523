// SPDX-License-Identifier: MIT
/* syscall(), through which Wine, Mesa, and C++'s and Rust's own locks reach the futex. */
#include <linux/futex.h>
#include <linux/prctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "descriptors.h"
#include "game/wine/unix/objects.h"
#include "name.h"
#include "sandbox.h"
#include "signals.h"
#include "util/clock.h"
#include "wait.h"
#include "yield.h"

/* The same number on every architecture. */
#define FUTEX_WAITV_CALL 449

enum futex_action {
	FUTEX_OTHER,
	FUTEX_WAITS,
	FUTEX_WAKES
};

static enum futex_action futex_action(long number, long operation)
{
	if (number == FUTEX_WAITV_CALL)
		return FUTEX_WAITS;
#ifdef SYS_futex_time64
	if (number == SYS_futex_time64)
		number = SYS_futex;
#endif
	if (number != SYS_futex)
		return FUTEX_OTHER;

	switch ((int)operation & FUTEX_CMD_MASK) {
	case FUTEX_WAIT:
	case FUTEX_WAIT_BITSET:
	case FUTEX_LOCK_PI:
		return FUTEX_WAITS;
	case FUTEX_WAKE:
	case FUTEX_WAKE_BITSET:
	case FUTEX_UNLOCK_PI:
		return FUTEX_WAKES;
	default:
		return FUTEX_OTHER;
	}
}

/* The syscalls that have only to be known of before they are made. */
static void note_syscall(long number, long a, long b, long c)
{
	if (number == SYS_close)
		fd_forget(a);
	else if (number == SYS_dup3)
		fd_forget(b);
	else if (number == __NR_close_range)
		fd_forget_all();
	else if (number == SYS_tgkill)
		signal_sending(a, b, c);
	else if (number == SYS_tkill)
		signal_sending(0, a, b);
	else if (number == SYS_seccomp || (number == SYS_prctl && (int)a == PR_SET_SECCOMP))
		sandbox_expect();
}

HOOK(long, syscall, long number, long a, long b, long c, long d, long e, long f)
{
	enum futex_action action = futex_action(number, b);
	const void *object = (const void *)a;
	enum katra_sync_kind kind;
	struct object_wait wait;
	long result;

	note_syscall(number, a, b, c);
	if (number == SYS_sched_yield && recording_sync()) {
		uint64_t started_ns = monotonic_ns();

		result = REAL(syscall)(number, a, b, c, d, e, f);
		yield_end(started_ns);
		return result;
	}

	if (number == SYS_prctl && (int)a == PR_SET_NAME) {
		result = REAL(syscall)(number, a, b, c, d, e, f);
		if (!result)
			name_given(0, (const char *)b);
		return result;
	}

	if (action == FUTEX_OTHER || !recording_sync())
		return REAL(syscall)(number, a, b, c, d, e, f);

	kind = wine_futex_kind(__builtin_return_address(0),
			       number != FUTEX_WAITV_CALL && (b & FUTEX_PRIVATE_FLAG));
	if (action == FUTEX_WAKES)
		signal_waiters(kind, object);
	if (action == FUTEX_WAKES && kind == KATRA_SYNC_EVENT)
		fsync_signal(object);
	/* Wine tests for futex_waitv with no list. */
	if (action == FUTEX_WAKES || !object)
		return REAL(syscall)(number, a, b, c, d, e, f);

	if (kind == KATRA_SYNC_EVENT)
		fsync_begin(&wait, object, number == FUTEX_WAITV_CALL ? (unsigned int)b : 0);
	else
		wait_begin(&wait.wait, kind, object);
	result = REAL(syscall)(number, a, b, c, d, e, f);
	if (kind == KATRA_SYNC_EVENT)
		fsync_end(&wait, result);
	else
		wait_end(&wait.wait, result < 0 ? errno : 0);
	return result;
}

long plain_syscall(long number, long a, long b, long c, long d)
{
	return REAL(syscall)(number, a, b, c, d, 0, 0);
}

void *plain_map(size_t size)
{
#ifdef SYS_mmap2
	const long number = SYS_mmap2;
#else
	const long number = SYS_mmap;
#endif
	long address = REAL(syscall)(number, 0, (long)size, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return address == -1 ? NULL : (void *)address;
}
