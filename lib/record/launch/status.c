// SPDX-License-Identifier: MIT
#include "record/launch/status.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "util/files.h"

static bool status_has(uint32_t pid, const char *start)
{
	char path[32], rest[1];

	snprintf(path, sizeof(path), "/proc/%u/status", pid);
	return pid && read_field(path, start, rest, sizeof(rest));
}

/* A process whose main thread has ended shows as a zombie while its other threads go on. */
bool process_lives(uint32_t pid)
{
	if (!pid || pid > INT32_MAX || (kill((pid_t)pid, 0) && errno == ESRCH))
		return false;
	return !status_has(pid, "State:\tZ") || !status_has(pid, "Threads:\t1\n");
}

bool is_dumping_core(uint32_t pid)
{
	return status_has(pid, "CoreDumping:\t1\n");
}
