// SPDX-License-Identifier: MIT
/* A child tells its parent what it executes. It may be one of vfork(), so it writes no event. */
#include <unistd.h>

#include "commands.h"

static void note_command(const char *path, const char *const *arguments)
{
	struct phrase *command = PHRASE(COMMAND_MAX);

	if (!children_expected())
		return;
	phrase_add_command(command, path, arguments);
	child_runs(getpid(), command);
}

/* Enough of a list for `sh -c COMMAND`. What follows its NULL is never looked at. */
#define LIST_HOOK(name)                                                                \
	JUMP_HOOK(name, const char *path, const char *a, const char *b, const char *c) \
	{                                                                              \
		note_command(path, (const char *const[]){ a, b, c, NULL });            \
		return real_function(&real_##name);                                    \
	}

LIST_HOOK(execl)
LIST_HOOK(execlp)
LIST_HOOK(execle)

#define VECTOR_HOOK(name)                                               \
	JUMP_HOOK(name, const char *path, const char *const *arguments) \
	{                                                               \
		note_command(path, arguments);                          \
		return real_function(&real_##name);                     \
	}

VECTOR_HOOK(execv)
VECTOR_HOOK(execvp)
VECTOR_HOOK(execve)
VECTOR_HOOK(execvpe)
