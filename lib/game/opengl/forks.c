// SPDX-License-Identifier: MIT
#include <pthread.h>
#include <sys/syscall.h>

#include "forks.h"
#include "game/preload/hook.h"

/*
 * A walk takes microseconds once its thread has a CPU. But it may be stuck behind a lock that
 * another fork handler has taken, so the wait for it must end.
 */
#define NAP_NS (100 * NS_PER_US)
#define NAPS_MAX 10000

/* It came with glibc 2.32. Without it, any program may have threads. */
extern char __libc_single_threaded __attribute__((weak, visibility("default")));

/* Each side raises its own count before it reads the other's. */
static uint32_t walks, forks;
static bool had_threads, lock_may_be_orphaned;

bool walk_begin(void)
{
	__atomic_add_fetch(&walks, 1, __ATOMIC_SEQ_CST);
	if (!__atomic_load_n(&forks, __ATOMIC_SEQ_CST) && !lock_may_be_orphaned)
		return true;
	walk_end();
	return false;
}

void walk_end(void)
{
	__atomic_sub_fetch(&walks, 1, __ATOMIC_RELEASE);
}

static void before_fork(void)
{
	static const long nap[] = { 0, NAP_NS };
	int saved = errno;

	__atomic_add_fetch(&forks, 1, __ATOMIC_SEQ_CST);
	if (&__libc_single_threaded && __libc_single_threaded)
		return;
	store_release(&had_threads, true);
	for (int i = 0; i < NAPS_MAX && __atomic_load_n(&walks, __ATOMIC_SEQ_CST); i++)
		plain_syscall(SYS_nanosleep, (long)nap, 0, 0, 0);
	errno = saved;
}

static void in_parent(void)
{
	__atomic_sub_fetch(&forks, 1, __ATOMIC_RELEASE);
}

/* The program's own threads take the lock too, as when they unwind. */
static void in_child(void)
{
	lock_may_be_orphaned = had_threads;
	walks = 0;
	forks = 0;
}

__attribute__((constructor(102))) static void watch_forks(void)
{
	pthread_atfork(before_fork, in_parent, in_child);
}
