/* SPDX-License-Identifier: MIT */
/* Starts the command that is to be recorded. */
#ifndef KATRA_RECORD_LAUNCH_LAUNCH_H
#define KATRA_RECORD_LAUNCH_LAUNCH_H

#include <signal.h>

#include "record/session/session.h"

/* What the command would have inherited, had the recorder not changed it. */
struct inheritance {
	sigset_t mask;
	struct sigaction on_child;
};

/* The command itself cannot be run, with or without katra. */
#define LAUNCH_BAD_COMMAND (-2)

/* Returns its pid once it is a target of @session and exec has succeeded; else -1 or the above. */
pid_t launch(const struct session *session, char *const *argv,
	     const struct inheritance *inheritance, struct error *error);

/* Replaces this process with the command, or returns an errno. */
int exec_command(char *const *argv, const struct inheritance *inheritance);

/* Says why execvp() of @name failed with the errno @cause, and returns -1. */
int explain_exec(const char *name, int cause, struct error *error);

#endif
