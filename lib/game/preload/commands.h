/* SPDX-License-Identifier: MIT */
/* Which command a child runs, for the calls that know it only by its pid or its pipe. */
#ifndef KATRA_PRELOAD_COMMANDS_H
#define KATRA_PRELOAD_COMMANDS_H

#include "phrase.h"

#define COMMAND_MAX 248

/* Reads the program's pointers with care. @arguments may be NULL; its first is left out. */
void phrase_add_command(struct phrase *phrase, const char *path, const char *const *arguments);

/* Call it before making a child, which can then tell its command with child_runs(). */
void children_expect(void);
bool children_expected(void);
void child_runs(pid_t pid, const struct phrase *command);
void child_forget(pid_t pid);
/* A key, or 0. */
uint64_t command_of_child(pid_t pid);

/* The same for the fd of a popen(). */
void pipe_runs(int fd, const struct phrase *command);
void pipe_forget(int fd);
uint64_t command_of_pipe(int fd);

#endif
