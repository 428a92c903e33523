// SPDX-License-Identifier: MIT
/* Only a new thread can learn the id that the recording has for it, so it announces itself. */
#include <pthread.h>

#include "wait.h"

/* Not from the heap: free() would give the new thread an arena that it may never have needed. */
static struct start {
	bool taken;
	uint32_t creator;
	void *(*routine)(void *);
	void *argument;
} starts[256];

static struct start *take_start(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (!__atomic_exchange_n(&starts[i].taken, true, __ATOMIC_ACQUIRE))
			return &starts[i];
	return NULL;
}

static NOINLINE void announce(uint32_t creator)
{
	struct katra_thread_payload thread = { .action = KATRA_THREAD_CREATE, .extra = creator };

	katra_write_thread(KATRA_KIND_THREAD_CREATE, KATRA_PHASE_INSTANT, 0, &thread);
}

static void *announce_and_run(void *taken)
{
	struct start *start = taken;
	void *(*routine)(void *) = start->routine;
	void *argument = start->argument;

	announce(start->creator);
	store_release(&start->taken, false);
	return routine(argument);
}

HOOK(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
     void *(*routine)(void *), void *argument)
{
	struct start *start;
	int error;

	if (!recording_sync())
		return REAL(pthread_create)(thread, attributes, routine, argument);
	start = take_start();
	if (!start) {
		error = REAL(pthread_create)(thread, attributes, routine, argument);
		if (!error)
			announce(0);
		return error;
	}
	start->creator = katra_thread_id();
	start->routine = routine;
	start->argument = argument;
	error = REAL(pthread_create)(thread, attributes, announce_and_run, start);
	if (error)
		store_release(&start->taken, false);
	return error;
}
