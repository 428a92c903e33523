// SPDX-License-Identifier: MIT
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/destination.h"
#include "capture/environment.h"
#include "capture/launch.h"
#include "capture/properties.h"
#include "capture/spool.h"
#include "record.h"
#include "util/clock.h"

/* How long a command that was told to end is still recorded. */
#define GRACE_NS (2 * NS_PER_S)

struct recording {
	const struct record_options *options;
	struct session session;
	struct destination destination;
	struct recorder recorder;
	struct progress progress;
	struct ktr_file *file;
	struct spool *spool;
	sigset_t signals;
	struct inheritance inheritance;
	pid_t child; /* 0 once it has exited */
	int status;
	uint64_t deadline_ns; /* 0 for none */
};

static int open_session(struct recording *recording, struct error *error)
{
	const struct record_options *options = recording->options;
	struct katra_hello hello;

	if (options->kernel != KERNEL_UNUSED) {
		int fd = device_open(&hello, error);

		if (fd >= 0)
			return session_open_device(&recording->session, fd, &options->session,
						   error);
		if (options->kernel == KERNEL_REQUIRED)
			return -1;
		notice("recording with no kernel data (scheduling, faults, disk): %s", error->text);
	}
	return session_open_shared(&recording->session, &options->session, error);
}

static void take_signals(struct recording *recording)
{
	static const int taken[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD };
	sigset_t blocked;

	sigemptyset(&recording->signals);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++) {
		struct sigaction action;

		/* Under nohup, a hangup is no reason to stop. */
		if (taken[i] != SIGHUP || sigaction(SIGHUP, NULL, &action) ||
		    action.sa_handler != SIG_IGN)
			sigaddset(&recording->signals, taken[i]);
	}
	/* A write that would raise one of these fails with an error that can be told. */
	blocked = recording->signals;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, &recording->inheritance.mask);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL },
		  &recording->inheritance.on_child);
}

static void reap(struct recording *recording)
{
	int status;

	if (waitpid(recording->child, &status, WNOHANG) != recording->child)
		return;
	recording->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	recording->child = 0;
}

static void wait_for_signal(struct recording *recording, uint64_t timeout_ns)
{
	struct timespec timeout = { (time_t)(timeout_ns / NS_PER_S),
				    (long)(timeout_ns % NS_PER_S) };
	siginfo_t info;

	if (sigtimedwait(&recording->signals, &info, &timeout) < 0)
		return;
	if (info.si_signo == SIGCHLD) {
		reap(recording);
		return;
	}
	/* What the terminal sent has reached the command too. */
	if (info.si_code != SI_KERNEL)
		kill(recording->child, info.si_signo);
	recording->status = 128 + info.si_signo;
	recording->deadline_ns = recording->deadline_ns ? 1 : monotonic_ns() + GRACE_NS;
}

static bool going_on(const struct recording *recording)
{
	return recording->child &&
	       (!recording->deadline_ns || monotonic_ns() < recording->deadline_ns);
}

static void to_spool(void *recording, struct ktr_chunk *chunk)
{
	spool_sink(((struct recording *)recording)->spool, chunk);
}

static int start(struct recording *recording, struct error *error)
{
	const struct record_options *options = recording->options;
	struct session *session = &recording->session;

	if (session->ops->start(session, error) ||
	    environment_prepare(session->variable, session->options.groups, error))
		return -1;
	if (session->missing_sources[0])
		notice("this kernel lacks %s; the rest is recorded", session->missing_sources);
	recording->child = launch(session, options->argv, &recording->inheritance, error);
	return recording->child < 0 ? -1 : 0;
}

static void start_file(struct recording *recording)
{
	struct destination *destination = &recording->destination;
	char **properties = properties_describe(&recording->session, recording->options->argv);

	if (destination->earlier && recording->options->replace)
		unlink(destination->earlier);
	else if (destination->earlier)
		notice("the earlier %s is now %s", destination->path, destination->earlier);
	recording->file =
		ktr_file_start(destination->fd, destination->path, (const char *const *)properties);
	recording->spool = spool_start(recording->file);
	properties_free(properties);
}

static int finish_file(struct recording *recording, struct error *error)
{
	off_t size;

	spool_finish(recording->spool);
	if (ktr_file_finish(recording->file, NULL, error)) {
		destination_close(&recording->destination, &(struct error){ 0 });
		return -1;
	}
	size = lseek(recording->destination.fd, 0, SEEK_CUR);
	if (size > 0)
		recording->recorder.totals.bytes = size;
	return destination_close(&recording->destination, error);
}

static int follow(struct recording *recording)
{
	const struct record_options *options = recording->options;
	struct error error;

	start_file(recording);
	progress_init(&recording->progress, options->quiet);
	while (going_on(recording) && !spool_failed(recording->spool)) {
		uint64_t period_ns = recorder_step(&recording->recorder);

		progress_update(&recording->progress, &recording->recorder);
		wait_for_signal(recording, period_ns);
	}
	recorder_finish(&recording->recorder);
	progress_clear(&recording->progress);

	if (finish_file(recording, &error)) {
		failure(&error);
		/* Whoever started the game through katra is waiting for the game. */
		while (going_on(recording))
			wait_for_signal(recording, GRACE_NS);
		return recording->status ?: EXIT_FAILURE;
	}
	if (recording->child)
		notice("%s (pid %d) is still running, and no longer recorded", options->argv[0],
		       recording->child);
	if (!options->quiet)
		print_summary(&recording->recorder, options->path);
	return recording->status;
}

static void discard_chunk(void *unused, struct ktr_chunk *chunk)
{
	free(chunk);
}

int record(const struct record_options *options)
{
	struct recording recording = { .options = options };
	struct error error;
	int status;

	if (destination_open(&recording.destination, options->path, &error))
		return failure(&error);
	take_signals(&recording);
	if (open_session(&recording, &error))
		goto undo;
	recorder_init(&recording.recorder, &recording.session, to_spool, &recording);
	if (start(&recording, &error)) {
		recording.recorder.sink = discard_chunk;
		recorder_finish(&recording.recorder);
		goto undo;
	}
	status = follow(&recording);
	session_close(&recording.session);
	return status;

undo:
	destination_undo(&recording.destination);
	session_close(&recording.session);
	return failure(&error);
}
