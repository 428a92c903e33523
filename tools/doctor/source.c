// SPDX-License-Identifier: MIT
/* Which source of kernel data a recording gets here, and the one setting that would improve it. */
#include <unistd.h>

#include "doctor.h"
#include "record/observe/observer.h"
#include "util/files.h"

#define GETS "recordings get %s"

/* Above this, Yama hides a thread's syscall and stack from its ancestors too. */
#define PTRACE_SCOPE_MOST 1
#define PTRACE_SCOPE_LOCKED 3

static long setting(const char *path)
{
	char value[16];

	return read_line(path, value, sizeof(value)) ? strtol(value, NULL, 10) : 0;
}

static bool has_module(void)
{
	struct katra_hello hello;
	struct error error;
	int fd = device_open(&hello, &error);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

static void check_beside_perf(struct finding *finding)
{
	long scope = setting("/proc/sys/kernel/yama/ptrace_scope");

	if (scope <= PTRACE_SCOPE_MOST) {
		found(finding, VERDICT_OK, GETS ", which is the most without the module",
		      source_words(SOURCE_PERF));
		return;
	}
	found(finding, VERDICT_NOTE,
	      GETS ", but not the stacks of waiting threads, as kernel.yama.ptrace_scope is %ld",
	      source_words(SOURCE_PERF), scope);
	if (scope < PTRACE_SCOPE_LOCKED)
		mend_with(finding, "sudo sysctl kernel.yama.ptrace_scope=%d", PTRACE_SCOPE_MOST);
}

void check_source(struct finding *finding)
{
	struct error why_not = { 0 };
	enum source source = has_module() ? SOURCE_MODULE : observer_probe(&why_not);

	if (source == SOURCE_MODULE) {
		found(finding, VERDICT_OK, GETS, source_words(source));
	} else if (source == SOURCE_PERF) {
		check_beside_perf(finding);
	} else {
		found(finding, VERDICT_NOTE, GETS ", and explain less: %s", source_words(source),
		      why_not.text);
		if (setting(PARANOID_FILE) > PARANOID_MOST)
			mend_with(finding, "sudo sysctl kernel.perf_event_paranoid=%d",
				  PARANOID_MOST);
	}
}
