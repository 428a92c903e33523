// SPDX-License-Identifier: MIT
/*
 * A child that shares its parent's memory and TLS finds the parent's rseq area, which the kernel
 * does not keep up for it. A commit there could be torn, so such a child emits nothing.
 */
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/syscall.h>

#include "commands.h"
#include "sums.h"
#include "wait.h"

static void expect_child(bool alongside)
{
	silence.shared_for_good |= alongside;
	silence.owner = silence.owner ?: plain_syscall(SYS_gettid, 0, 0, 0, 0);
	silence.any = true;
	sums_forget_latest();
}

/* It returns twice. */
JUMP_HOOK(vfork, void)
{
	if (recording_sync())
		children_expect();
	expect_child(false);
	return real_function(&real_vfork);
}

HOOK(int, clone, int (*function)(void *), void *stack, int flags, void *argument, ...)
{
	void *parent_tid, *tls, *child_tid;
	va_list rest;

	va_start(rest, argument);
	parent_tid = va_arg(rest, void *);
	tls = va_arg(rest, void *);
	child_tid = va_arg(rest, void *);
	va_end(rest);
	if ((flags & (CLONE_VM | CLONE_SETTLS)) == CLONE_VM)
		expect_child(!(flags & CLONE_VFORK));
	return REAL(clone)(function, stack, flags, argument, parent_tid, tls, child_tid);
}

static void own_memory_again(void)
{
	silence = (struct silence){ 0 };
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, own_memory_again);
}
