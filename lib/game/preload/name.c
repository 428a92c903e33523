// SPDX-License-Identifier: MIT
/*
 * Without the module, nothing else tells the recorder of a thread's new name. The thread that gives
 * the name writes it: the other may be blocked, or forbidden the syscall that would read it.
 */
#include <linux/prctl.h>
#include <pthread.h>
#include <string.h>
#include <time.h>

#include "name.h"
#include "sandbox.h"

void name_given(uint32_t tid, const char *name)
{
	struct katra_task_payload task = { 0 };

	if (!recording(KATRA_GROUPS_ALL))
		return;
	memcpy(task.comm, name, strnlen(name, sizeof(task.comm) - 1));
	katra_write(KATRA_SPAN_WORD(KATRA_KIND_TASK_NAME, KATRA_PHASE_INSTANT, KATRA_PAYLOAD_TASK,
				    sizeof(task)),
		    tid, &task);
}

/* The kernel's id for a thread's clock holds the thread's own, inverted, above three bits. */
pid_t tid_of(pthread_t thread)
{
	clockid_t clock;

	return pthread_getcpuclockid(thread, &clock) ? 0 : ~(clock >> 3);
}

HOOK(int, pthread_setname_np, pthread_t thread, const char *name)
{
	/* Asked first: a detached thread may end, and be freed, as soon as it has its name. */
	pid_t tid = tid_of(thread);
	int error = REAL(pthread_setname_np)(thread, name);

	if (tid && !error)
		name_given(tid, name);
	return error;
}

#define PRCTL_HOOK(name)                                            \
	HOOK(int, name, int option, long a, long b, long c, long d) \
	{                                                           \
		int result;                                         \
                                                                    \
		if (option == PR_SET_SECCOMP)                       \
			sandbox_expect();                           \
		result = REAL(name)(option, a, b, c, d);            \
		if (option == PR_SET_NAME && !result)               \
			name_given(0, (const char *)a);             \
		return result;                                      \
	}

PRCTL_HOOK(prctl)
#ifdef __i386__
PRCTL_HOOK(__prctl_time64)
#endif
