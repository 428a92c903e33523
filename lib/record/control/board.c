// SPDX-License-Identifier: MIT
#include "record/control/board.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <katra/record.h>

#include "util/clock.h"
#include "util/files.h"

/* "kbr1". A change of the layout changes the digit. */
#define BOARD_MAGIC 0x3172626bU
#define READ_ATTEMPTS 50

struct checked_posting {
	uint64_t check; /* a read that crosses a write fails it */
	struct posting posting;
};

struct layout {
	uint32_t magic;
	uint64_t requests[REQUESTS]; /* any change is a request */
	struct checked_posting checked;
};

_Static_assert(sizeof(struct layout) <= BOARD_BYTES, "the feed comes after the board");

/* Returns 0 or an errno. */
static int create_in(struct board *board, const char *folder)
{
	static const struct layout empty = { .magic = BOARD_MAGIC };
	int cause;

	*board = (struct board){ 0 };
	snprintf(board->path, sizeof(board->path), "%s" BOARD_STEM "??????", folder);
	remove_abandoned(board->path, offsetof(struct layout, magic), BOARD_MAGIC);
	snprintf(board->path, sizeof(board->path), "%s" BOARD_STEM "XXXXXX", folder);
	errno = 0;
	board->fd = mkostemp(board->path, O_CLOEXEC);
	if (board->fd >= 0 && !fcntl(board->fd, F_SETLK, &(struct flock){ F_WRLCK }) &&
	    write_at(board->fd, &empty, sizeof(empty), 0))
		return 0;
	/* A short write sets none. */
	cause = errno ?: ENOSPC;
	board_remove(board);
	return cause;
}

int board_create(struct board *board, struct error *error)
{
	const struct shared_folders folders = shared_folders();
	int cause = create_in(board, folders.paths[0]);

	for (size_t i = 1; board->fd < 0 && i < folders.count; i++)
		create_in(board, folders.paths[i]);
	if (board->fd < 0)
		return fail(error, "cannot make a file in %s: %s", folders.paths[0],
			    strerror(cause));
	return 0;
}

void board_post(struct board *board, const struct posting *posting)
{
	struct checked_posting checked;

	if (board->fd < 0)
		return;
	memcpy(&checked.posting, posting, sizeof(*posting));
	checked.check = katra_hash(&checked.posting, sizeof(checked.posting));
	write_at(board->fd, &checked, sizeof(checked), offsetof(struct layout, checked));
}

unsigned int board_take_requests(struct board *board)
{
	uint64_t requests[REQUESTS];
	unsigned int made = 0;

	if (board->fd < 0 ||
	    !read_at(board->fd, requests, sizeof(requests), offsetof(struct layout, requests)))
		return 0;
	for (int i = 0; i < REQUESTS; i++) {
		made |= (unsigned int)(requests[i] != board->seen[i]) << i;
		board->seen[i] = requests[i];
	}
	return made;
}

void board_remove(struct board *board)
{
	if (board->fd < 0)
		return;
	unlink(board->path);
	close(board->fd);
	board->fd = -1;
}

static void terminate_texts(struct posting *posting)
{
	posting->command.name[KATRA_COMM_SIZE - 1] = 0;
	posting->presenter.name[KATRA_COMM_SIZE - 1] = 0;
	posting->answer.text[PATH_MAX - 1] = 0;
	posting->output.text[PATH_MAX - 1] = 0;
}

bool board_read(int fd, struct posting *posting)
{
	struct layout layout;

	for (int i = 0; i < READ_ATTEMPTS; i++) {
		const struct checked_posting *checked = &layout.checked;

		if (!read_at(fd, &layout, sizeof(layout), 0) || layout.magic != BOARD_MAGIC ||
		    !checked->check)
			return false;
		if (checked->check == katra_hash(&checked->posting, sizeof(*posting))) {
			*posting = checked->posting;
			terminate_texts(posting);
			return true;
		}
		usleep(2000);
	}
	return false;
}

bool board_ask(int fd, enum board_request request)
{
	uint64_t now = monotonic_ns();
	pid_t recorder;

	if (!write_at(fd, &now, sizeof(now),
		      offsetof(struct layout, requests) + request * sizeof(now)))
		return false;
	recorder = board_holder(fd);
	if (recorder > 0)
		kill(recorder, BOARD_SIGNAL);
	return true;
}

int board_holder(int fd)
{
	struct flock lock = { F_WRLCK };

	return fcntl(fd, F_GETLK, &lock) || lock.l_type == F_UNLCK ? -1 : MAX(lock.l_pid, 0);
}
