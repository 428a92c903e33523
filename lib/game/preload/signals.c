// SPDX-License-Identifier: MIT
/* Sending a signal and waiting for one, which is how a garbage collector stops the other threads.
 */
#include <signal.h>
#include <unistd.h>

#include <katra/views.h>

#include "name.h"
#include "signals.h"
#include "wait.h"

/* A waiting thread is known by its id: its pthread_t already stands for joining it. */
static const void *object_for(pid_t tid)
{
	return (const void *)(uintptr_t)tid;
}

/* Signal 0 only asks whether the other exists. */
void signal_sending(pid_t pid, pid_t tid, int number)
{
	union {
		struct katra_raw_signal signal;
		struct katra_raw_payload raw;
	} payload = { { .number = number, .tid = tid, .pid = pid } };

	if (!number || !recording_sync())
		return;
	katra_write_raw(KATRA_KIND_SIGNAL_SEND, KATRA_PHASE_INSTANT, 0, &payload.raw);
	if (tid)
		signal_waiters(KATRA_SYNC_SIGNAL, object_for(tid));
}

static void sending_to_thread(pthread_t thread, int number)
{
	pid_t tid = number && recording_sync() ? tid_of(thread) : 0;

	if (tid)
		signal_sending(getpid(), tid, number);
}

HOOK(int, kill, pid_t pid, int number)
{
	signal_sending(pid, 0, number);
	return REAL(kill)(pid, number);
}

HOOK(int, sigqueue, pid_t pid, int number, union sigval value)
{
	signal_sending(pid, 0, number);
	return REAL(sigqueue)(pid, number, value);
}

HOOK(int, tgkill, pid_t pid, pid_t tid, int number)
{
	signal_sending(pid, tid, number);
	return REAL(tgkill)(pid, tid, number);
}

HOOK(int, pthread_sigqueue, pthread_t thread, int number, union sigval value)
{
	sending_to_thread(thread, number);
	return REAL(pthread_sigqueue)(thread, number, value);
}

HOOK_VERSION(pthread_kill, "GLIBC_2.34");
HOOK_VERSIONED(int, pthread_kill, pthread_t thread, int number)
{
	sending_to_thread(thread, number);
	return REAL(pthread_kill)(thread, number);
}

/* Most games have this version. It fails for a thread that has ended, and they rely on that. */
HOOK_FIRST_VERSION(int, pthread_kill, pthread_t thread, int number)
{
	sending_to_thread(thread, number);
	return REAL(first_pthread_kill)(thread, number);
}

#define AWAIT(error, real_call)                                                           \
	do {                                                                              \
		struct wait wait;                                                         \
		int result;                                                               \
                                                                                          \
		if (!recording_sync())                                                    \
			return real_call;                                                 \
		wait_begin(&wait, KATRA_SYNC_SIGNAL, object_for(tid_of(pthread_self()))); \
		result = real_call;                                                       \
		wait_end(&wait, error);                                                   \
		return result;                                                            \
	} while (0)

HOOK(int, sigsuspend, const void *mask)
{
	AWAIT(errno == EINTR ? 0 : errno, REAL(sigsuspend)(mask));
}

HOOK(int, pause, void)
{
	AWAIT(0, REAL(pause)());
}

HOOK(int, sigwait, const void *set, int *number)
{
	AWAIT(result, REAL(sigwait)(set, number));
}

HOOK(int, sigwaitinfo, const void *set, void *info)
{
	AWAIT(result > 0 ? 0 : errno, REAL(sigwaitinfo)(set, info));
}

#define TIMED_HOOK(name)                                                    \
	HOOK(int, name, const void *set, void *info, const void *time)      \
	{                                                                   \
		AWAIT(result > 0 ? 0 : errno, REAL(name)(set, info, time)); \
	}

TIMED_HOOK(sigtimedwait)
#ifdef __i386__
TIMED_HOOK(__sigtimedwait64)
#endif
