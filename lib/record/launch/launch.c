// SPDX-License-Identifier: MIT
#include "record/launch/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/observe/observer.h"

struct mishap {
	bool in_exec;
	int cause;
};

int exec_command(char *const *argv, const struct inheritance *inheritance)
{
	sigaction(SIGCHLD, &inheritance->on_child, NULL);
	sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
	execvp(argv[0], argv);
	return errno;
}

static _Noreturn void become(const struct session *session, char *const *argv,
			     const struct inheritance *inheritance, int report)
{
	struct mishap mishap = { .cause = session->ops->join(session) };
	char go;

	/* Perf events must be there before the exec. The recorder shuts its side when they are. */
	if (session->observer && TEMP_FAILURE_RETRY(read(report, &go, sizeof(go))) < 0)
		mishap.cause = errno;
	if (!mishap.cause)
		mishap = (struct mishap){ true, exec_command(argv, inheritance) };
	_exit(write(report, &mishap, sizeof(mishap)) < 0 ? 126 : 127);
}

int explain_exec(const char *name, int cause, struct error *error)
{
	if (cause == ENOENT && !strchr(name, '/') && !access(name, X_OK))
		return fail(
			error,
			"cannot run %s: command not found; write ./%s for the one in this folder",
			name, name);
	if (cause == ENOENT && !strchr(name, '/'))
		return fail(error, "cannot run %s: command not found; install it, or give its path",
			    name);
	if (cause == ENOENT && !access(name, F_OK))
		return fail(
			error,
			"cannot run %s: its interpreter is missing; check its #! line, or install its architecture's libc",
			name);
	return fail(error, "cannot run %s: %s; check %s", name, strerror(cause),
		    cause == ENOENT ? "its path" : "that it is an executable file");
}

static int explain(const struct mishap *mishap, const char *name, struct error *error)
{
	if (!mishap->in_exec && mishap->cause == EBUSY)
		return fail(
			error,
			"cannot record %s: this shell is already being recorded; end that recording first",
			name);
	if (!mishap->in_exec)
		return fail(error, "cannot record %s: %s", name, strerror(mishap->cause));
	return explain_exec(name, mishap->cause, error);
}

pid_t launch(const struct session *session, char *const *argv,
	     const struct inheritance *inheritance, struct error *error)
{
	struct mishap mishap;
	int report[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, report))
		return fail(error, "cannot run %s: %s", argv[0], strerror(errno));
	pid = fork();
	if (!pid) {
		close(report[0]);
		become(session, argv, inheritance, report[1]);
	}
	if (pid < 0)
		error_format(error, "cannot run %s: %s", argv[0], strerror(errno));
	close(report[1]);
	if (pid > 0 && session->observer)
		observer_start(session->observer, pid);
	shutdown(report[0], SHUT_WR);
	if (pid > 0 && TEMP_FAILURE_RETRY(read(report[0], &mishap, sizeof(mishap))) > 0) {
		waitpid(pid, NULL, 0);
		explain(&mishap, argv[0], error);
		pid = mishap.in_exec ? LAUNCH_BAD_COMMAND : -1;
	}
	close(report[0]);
	return pid;
}
