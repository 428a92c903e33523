// SPDX-License-Identifier: MIT
#include "bench.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/files.h"

static pid_t start_writer(const struct session *session, int board_fd, struct error *error)
{
	char *prefix = install_prefix(), *path = xasprintf("%s/lib/katra/bench-writer", prefix);
	char fd[16];
	pid_t pid;
	int cause;

	snprintf(fd, sizeof(fd), "%d", board_fd);
	cause = posix_spawn(&pid, path, NULL, NULL, (char *[]){ path, fd, NULL },
			    (char *[]){ session->variable, NULL });
	if (cause)
		pid = fail(error, "cannot run %s: %s; reinstall katra", path, strerror(cause));
	free(path);
	free(prefix);
	return pid;
}

/* Returns the writer's wait status. */
static int follow(struct recorder *recorder, struct bench_board *board, pid_t writer)
{
	int status = 0;

	while (!waitpid(writer, &status, WNOHANG)) {
		recorder_step(recorder);
		store_release(&board->drained,
			      recorder->drain.kinds[KATRA_KIND_FILE_READ] + recorder->totals.lost);
		recorder_sleep(recorder, -1, UINT64_MAX);
	}
	return status;
}

static int measure(struct session *session, struct bench_board *board, int board_fd,
		   struct bench_result *result, struct error *error)
{
	uint64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID), start_ns = monotonic_ns();
	struct recorder recorder;
	pid_t writer;
	int status;

	recorder_init(&recorder, session, NULL, NULL);
	writer = session->ops->start(session, error) ? -1 : start_writer(session, board_fd, error);
	status = writer < 0 ? 0 : follow(&recorder, board, writer);
	recorder_finish(&recorder);
	if (writer < 0)
		return -1;
	if (status)
		return fail(error, "the benchmark's writer failed with wait status %#x", status);

	result->seconds = (double)(monotonic_ns() - start_ns) / NS_PER_S;
	result->totals = recorder.totals;
	result->written = board->written;
	result->drain_ns = (double)(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns) /
			   (double)MAX(recorder.totals.events, 1);
	result->costs.disabled_ns = board->costs[0].disabled_ns;
	for (uint32_t i = 0; i < board->writers; i++) {
		result->costs.clock_ns += board->costs[i].clock_ns / board->writers;
		result->costs.emit_ns += board->costs[i].emit_ns / board->writers;
	}
	return 0;
}

/* The lanes are the same with the module and without, so this needs no access to it. */
int bench_run(const struct bench_options *options, struct bench_result *result, struct error *error)
{
	struct session_options settings = { .groups = KATRA_GROUP_APP, .clock = best_clock() };
	struct bench_board *board = MAP_FAILED;
	int fd = memfd_create("katra-bench", 0), status;
	struct session session = { 0 };

	*result = (struct bench_result){ .counter = settings.clock == KATRA_CLOCK_COUNTER };
	if (fd >= 0 && !ftruncate(fd, sizeof(*board)))
		board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (board == MAP_FAILED)
		status = fail(error, "cannot share memory with the writer: %s", strerror(errno));
	else
		status = session_open_shared(&session, &settings, error);

	if (!status) {
		board->writers = options->writers;
		board->batches = MAX(options->events / options->writers / BATCH, 1);
		board->rate = options->rate;
		board->window = MAX(session.user.lanes[0].size / 64 / 3, BATCH);
		status = measure(&session, board, fd, result, error);
	}
	session_close(&session);
	if (board != MAP_FAILED)
		munmap(board, sizeof(*board));
	if (fd >= 0)
		close(fd);
	return status;
}
