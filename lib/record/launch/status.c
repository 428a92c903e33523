// SPDX-License-Identifier: MIT
#include "record/launch/status.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static bool status_has(uint32_t pid, const char *start)
{
	bool found = false;
	char text[256];
	FILE *status;

	snprintf(text, sizeof(text), "/proc/%u/status", pid);
	status = pid ? fopen(text, "re") : NULL;
	if (!status)
		return false;
	while (!found && fgets(text, sizeof(text), status))
		found = !strncmp(text, start, strlen(start));
	fclose(status);
	return found;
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
