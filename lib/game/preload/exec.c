// SPDX-License-Identifier: MIT
/*
 * A process writes its sums, and a child tells its parent what it executes. It may be one of
 * vfork(), so that takes no event.
 */
#include <unistd.h>

#include "commands.h"
#include "sums.h"

static void before_exec(const char *path, const char *const *arguments)
{
	struct phrase *command = PHRASE(COMMAND_MAX);

	sums_write_all(false);
	if (!children_expected())
		return;
	phrase_add_command(command, path, arguments);
	child_runs(getpid(), command);
}

/* Enough of a list for `sh -c COMMAND`. What follows its NULL is never looked at. */
#define LIST_HOOK(name)                                                                \
	JUMP_HOOK(name, const char *path, const char *a, const char *b, const char *c) \
	{                                                                              \
		before_exec(path, (const char *const[]){ a, b, c, NULL });             \
		return real_function(&real_##name);                                    \
	}

LIST_HOOK(execl)
LIST_HOOK(execlp)
LIST_HOOK(execle)

#define VECTOR_HOOK(name)                                               \
	JUMP_HOOK(name, const char *path, const char *const *arguments) \
	{                                                               \
		before_exec(path, arguments);                           \
		return real_function(&real_##name);                     \
	}

VECTOR_HOOK(execv)
VECTOR_HOOK(execvp)
VECTOR_HOOK(execve)
VECTOR_HOOK(execvpe)

JUMP_HOOK(fexecve, int fd)
{
	sums_write_all(false);
	return real_function(&real_fexecve);
}
