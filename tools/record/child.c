// SPDX-License-Identifier: MIT
/* Waits for the command, and for signals. */
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record.h"
#include "util/clock.h"

/* A thread needs a CPU in order to stop. A command that ignores Ctrl-Z never does. */
#define STOPPING_US 10000
#define STOP_POLLS 25

/* How long a command that was told to end is still recorded. */
#define GRACE_NS (2 * NS_PER_S)

void child_take_signals(struct child *child)
{
	static const int taken[] = { SIGINT,  SIGTERM, SIGHUP,	    SIGQUIT,
				     SIGCHLD, SIGUSR1, BOARD_SIGNAL };
	sigset_t blocked;

	sigemptyset(&child->signals);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++) {
		struct sigaction action;

		/* Under nohup, a hangup is no reason to stop. */
		if (taken[i] != SIGHUP || sigaction(SIGHUP, NULL, &action) ||
		    action.sa_handler != SIG_IGN)
			sigaddset(&child->signals, taken[i]);
	}
	blocked = child->signals;
	sigaddset(&blocked, SIGTSTP);
	child->signal_fd = signalfd(-1, &blocked, SFD_CLOEXEC);
	/* A write that would raise one of these fails with an error that can be told. */
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, &child->inheritance.mask);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL },
		  &child->inheritance.on_child);
}

/* It is left pending, and not taken: a SIGCONT that comes before it is obeyed then cancels it. */
bool child_stop_is_pending(void)
{
	sigset_t pending;

	return !sigpending(&pending) && sigismember(&pending, SIGTSTP);
}

void child_await_stop(const struct child *child)
{
	for (int i = 0; i < STOP_POLLS && child->running; i++) {
		siginfo_t info = { 0 };

		if (waitid(P_PID, child->pid, &info, WSTOPPED | WNOHANG | WNOWAIT) || info.si_pid)
			break;
		usleep(STOPPING_US);
	}
	usleep(STOPPING_US);
}

void child_allow_stop(bool allow)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	sigprocmask(allow ? SIG_UNBLOCK : SIG_BLOCK, &stop, NULL);
}

static int exit_status(int status)
{
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* A wrapper script tells of its game's death with the same status. */
static bool is_crash(int status)
{
	int signal = status - 128;

	return signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGILL ||
	       signal == SIGFPE || signal == SIGTRAP;
}

static void note_exit(struct child *child, int status)
{
	child->status = status;
	child->crashed = is_crash(status);
	child->running = false;
}

/* The command's orphans are this process's children too. A snapshot's thread waits for its own. */
static void reap(struct child *child)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | __WNOTHREAD)) > 0;) {
		if (WIFSIGNALED(status))
			child->killed = pid;
		if (child->running && pid == child->pid)
			note_exit(child, exit_status(status));
		else if (is_crash(exit_status(status)))
			child->crashed_orphan = pid;
	}
}

static void told_to_end(struct child *child, const siginfo_t *info)
{
	if (!child->running) {
		child->deadline_ns = 1;
		return;
	}
	/* What the terminal sent has reached the command too. */
	if (info->si_code != SI_KERNEL)
		kill(child->pid, info->si_signo);
	child->status = 128 + info->si_signo;
	child->deadline_ns = child->deadline_ns ? 1 : monotonic_ns() + GRACE_NS;
}

void child_wait(struct child *child, uint64_t timeout_ns)
{
	struct timespec timeout = timespec_of(timeout_ns);
	siginfo_t info;

	if (sigtimedwait(&child->signals, &info, &timeout) < 0)
		return;
	if (info.si_signo == SIGCHLD)
		reap(child);
	else if (info.si_signo == SIGUSR1)
		child->snapshot_signalled = true;
	else if (info.si_signo != BOARD_SIGNAL)
		told_to_end(child, &info);
}

bool child_time_is_up(const struct child *child)
{
	return child->deadline_ns && monotonic_ns() >= child->deadline_ns;
}
