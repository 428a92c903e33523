// SPDX-License-Identifier: MIT
/* Every tenth frame waits for a worker that sleeps, each time on another kind of object. */
#include "program.h"

#include <katra_windows.h>

#define STALL_MS 150

enum how {
	EVENT,
	SECOND_EVENT,
	SEMAPHORE,
	MUTEX,
	BOTH_EVENTS,
	SIGNAL_AND_WAIT,
	THREAD,
	TIMER,
	TIMEOUT,
	HOWS
};

static HANDLE events[2], semaphore, mutex, timer, ready, go, decoy, dismissed;

static DWORD WINAPI work(void *argument)
{
	enum how how = (uintptr_t)argument;

	if (how == MUTEX)
		CHECK(!WaitForSingleObject(mutex, INFINITE));
	SAY("worker", katra_thread_id());
	CHECK(SetEvent(ready) && !WaitForSingleObject(go, INFINITE));
	Sleep(STALL_MS / 3);
	CHECK(SetEvent(decoy) && ResetEvent(events[0]));
	if (how == BOTH_EVENTS)
		CHECK(SetEvent(events[1]));
	Sleep(STALL_MS - STALL_MS / 3);
	if (how == EVENT || how == SECOND_EVENT || how == BOTH_EVENTS)
		CHECK(SetEvent(events[how == SECOND_EVENT]));
	else if (how == SEMAPHORE)
		CHECK(ReleaseSemaphore(semaphore, 1, NULL));
	else if (how == MUTEX)
		CHECK(ReleaseMutex(mutex));
	if (how == SIGNAL_AND_WAIT)
		return SignalObjectAndWait(events[0], dismissed, INFINITE, FALSE);
	return how == THREAD ? 0 : WaitForSingleObject(dismissed, INFINITE);
}

static void await(enum how how, HANDLE worker)
{
	const LARGE_INTEGER due = { .QuadPart = -10000LL * STALL_MS };

	if (how == SECOND_EVENT || how == BOTH_EVENTS)
		CHECK(WaitForMultipleObjects(2, events, how == BOTH_EVENTS, INFINITE) < 2);
	else if (how == SEMAPHORE || how == MUTEX)
		CHECK(!WaitForSingleObject(how == MUTEX ? mutex : semaphore, INFINITE));
	else if (how == THREAD)
		CHECK(!WaitForSingleObject(worker, INFINITE));
	else if (how == TIMER)
		CHECK(SetWaitableTimer(timer, &due, 0, NULL, NULL, FALSE) &&
		      !WaitForSingleObject(timer, INFINITE));
	else
		CHECK(WaitForSingleObject(events[0], how == TIMEOUT ? STALL_MS : INFINITE) ==
		      (how == TIMEOUT ? WAIT_TIMEOUT : 0));
}

int main(void)
{
	HANDLE *plain[] = { &events[0], &events[1], &ready, &go, &decoy };

	for (size_t i = 0; i < ARRAYSIZE(plain); i++)
		*plain[i] = CreateEventA(NULL, FALSE, FALSE, NULL);
	dismissed = CreateEventA(NULL, TRUE, FALSE, NULL);
	semaphore = CreateSemaphoreA(NULL, 0, 1, NULL);
	mutex = CreateMutexA(NULL, FALSE, NULL);
	timer = CreateWaitableTimerA(NULL, TRUE, NULL);

	for (uintptr_t how = 0; how < HOWS; how++) {
		HANDLE worker = CreateThread(NULL, 0, work, (void *)how, 0, NULL);

		CHECK(!WaitForSingleObject(ready, INFINITE));
		for (int i = 0; i < 9; i++) {
			Sleep(2);
			katra_frame_mark();
		}
		CHECK(SetEvent(go));
		await(how, worker);
		katra_frame_mark();
	}
	return 0;
}
