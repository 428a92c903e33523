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

HOOK(int, pthread_setname_np, pthread_t thread, const char *name)
{
	clockid_t clock;
	/* Asked first: a detached thread may end, and be freed, as soon as it has its name. */
	bool known = !pthread_getcpuclockid(thread, &clock);
	int error = REAL(pthread_setname_np)(thread, name);

	/* The kernel's id for a thread's clock holds the thread's own, inverted, above three bits.
	 */
	if (known && !error)
		name_given(~(clock >> 3), name);
	return error;
}

#define PRCTL_HOOK(name)                                            \
	HOOK(int, name, int option, long a, long b, long c, long d) \
	{                                                           \
		int result = REAL(name)(option, a, b, c, d);        \
                                                                    \
		if (option == PR_SET_NAME && !result)               \
			name_given(0, (const char *)a);             \
		return result;                                      \
	}

PRCTL_HOOK(prctl)
#ifdef __i386__
PRCTL_HOOK(__prctl_time64)
#endif
