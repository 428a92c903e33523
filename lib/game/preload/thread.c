// SPDX-License-Identifier: MIT
/* Only a new thread can learn the id that the recording has for it, so it announces itself. */
#include <pthread.h>

#include "game/wine/unix/wine.h"
#include "stamps.h"
#include "util/clock.h"
#include "wait.h"

/* Not from the heap: free() would give the new thread an arena that it may never have needed. */
static struct start {
	bool taken;
	struct signaller creator;
	uint64_t windows_thread;
	void *routine;
	void *argument;
} starts[256];

static struct start *take_start(void *routine, void *argument)
{
	for (struct start *start = starts; start < starts + ARRAY_SIZE(starts); start++) {
		if (__atomic_exchange_n(&start->taken, true, __ATOMIC_ACQUIRE))
			continue;
		start->creator.tid = katra_thread_id();
		start->creator.time_ns = monotonic_ns();
		start->windows_thread = wine_thread_expected();
		start->routine = routine;
		start->argument = argument;
		return start;
	}
	return NULL;
}

static void announce(uint32_t creator)
{
	struct katra_thread_payload thread = { .action = KATRA_THREAD_CREATE, .extra = creator };

	katra_write_thread(KATRA_KIND_THREAD_CREATE, KATRA_PHASE_INSTANT, 0, &thread);
}

/* Gives @start back, and returns the program's routine. */
static NOINLINE void *begin_thread(struct start *start)
{
	void *routine = start->routine;

	announce(start->creator.tid);
	if (stamping())
		write_waker(&start->creator, start->creator.time_ns, KATRA_WAKER_CREATOR);
	wine_thread_begins(start->windows_thread);
	watch_exit();
	store_release(&start->taken, false);
	return routine;
}

static void *run_pthread(void *start)
{
	void *argument = ((struct start *)start)->argument;

	return ((void *(*)(void *))begin_thread(start))(argument);
}

static int run_c11_thread(void *start)
{
	void *argument = ((struct start *)start)->argument;

	return ((int (*)(void *))begin_thread(start))(argument);
}

/* @start is NULL if none was free. */
static int created(struct start *start, int error)
{
	if (start && error)
		store_release(&start->taken, false);
	else if (!start && !error)
		announce(0);
	return error;
}

HOOK(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
     void *(*routine)(void *), void *argument)
{
	struct start *start;

	if (!recording_sync())
		return REAL(pthread_create)(thread, attributes, routine, argument);
	start = take_start(routine, argument);
	return created(start,
		       REAL(pthread_create)(thread, attributes, start ? run_pthread : routine,
					    start ?: argument));
}

HOOK(int, thrd_create, pthread_t *thread, int (*routine)(void *), void *argument)
{
	struct start *start;

	if (!recording_sync())
		return REAL(thrd_create)(thread, routine, argument);
	start = take_start(routine, argument);
	return created(start, REAL(thrd_create)(thread, start ? run_c11_thread : routine,
						start ?: argument));
}
