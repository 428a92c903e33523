/* SPDX-License-Identifier: MIT */
/*
 * A recorder's board: a file in a shared folder, its user's alone, on which it posts what only it
 * knows. Where netlink cannot reach the session, requests are left there too. The recorder holds
 * the file locked, and neither side ever waits for the other.
 */
#ifndef KATRA_CONTROL_BOARD_H
#define KATRA_CONTROL_BOARD_H

#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include <katra/payloads.h>

#include "record/session/folders.h"
#include "util/error.h"

#define BOARD_STEM "/katra-board-"

/* The rest of the file is the recording's feed. */
#define BOARD_BYTES (16U << 10)

/* Wakes a recorder for a request. A process that does not expect it ignores it. */
#define BOARD_SIGNAL SIGURG

enum board_request {
	REQUEST_SNAPSHOT,
	REQUEST_STOP,
	REQUESTS
};

struct program {
	uint32_t pid; /* 0 for none */
	char name[KATRA_COMM_SIZE];
};

/* What the module, too, can tell. */
struct vitals {
	uint32_t id;
	uint32_t state; /* enum katra_session_state */
	uint32_t kernel;
	uint32_t system_wide;
	uint64_t age_ns;
	uint64_t fill; /* of the fullest lane, in 1024ths */
	uint64_t lost;
	double bytes_per_s; /* into the lanes */
};

struct outcome {
	uint32_t failed;
	char text[PATH_MAX]; /* the file that was written, or else what went wrong */
};

struct posting {
	struct vitals vitals;
	struct program command;
	struct program presenter;
	uint64_t events;
	uint64_t frames;
	double events_per_s;
	double frames_per_s;
	uint64_t window_ns; /* 0 unless it is a flight recording */
	uint32_t snapshots;

	/* Attempts at a snapshot. One that is begun after a request serves that request. */
	uint32_t begun;
	uint32_t answered;
	struct outcome answer;

	uint32_t ended;
	struct outcome output;
};

struct board {
	int fd; /* -1 for none: every call below then does nothing */
	char path[SHARED_FOLDER_MAX + sizeof(BOARD_STEM "XXXXXX")];
	uint64_t seen[REQUESTS];
};

/* For the recorder. */
int board_create(struct board *board, struct error *error);
void board_post(struct board *board, const struct posting *posting);
/* Bit N is set if request N was made since the last call. */
unsigned int board_take_requests(struct board *board);
void board_remove(struct board *board);

/* For the others, who open the file themselves. It can be read after its recorder has gone. */
bool board_read(int fd, struct posting *posting);
bool board_ask(int fd, enum board_request request);
/* The recorder's pid, which is 0 if it is in another pid namespace, or -1 if it has gone. */
int board_holder(int fd);

#endif
