/* SPDX-License-Identifier: MIT */
/* katra record: its options, its loop, and what it shows meanwhile. */
#ifndef KATRA_TOOLS_RECORD_H
#define KATRA_TOOLS_RECORD_H

#include "../cli.h"
#include "record/launch/launch.h"
#include "record/launch/survey.h"
#include "record/drain/recorder.h"
#include "record/flight/watch.h"
#include "record/control/board.h"
#include "record/live/feed.h"

enum kernel_use {
	KERNEL_IF_THERE,
	KERNEL_REQUIRED,
	KERNEL_UNUSED,
};

/* A number that is 0 was not given. */
struct record_options {
	struct session_options session;
	enum kernel_use kernel;
	enum source source; /* the best that may be used */
	const char *path;
	const char *live_path; /* NULL for none */
	bool page; /* for the whole session */
	bool replace;
	bool quiet;
	bool follow; /* wait for every descendant */
	char **argv; /* NULL for no command */
	pid_t pid;
	char *subject; /* a short name for what is recorded */
	uint64_t duration_ns;
	uint64_t max_size;
	uint64_t window_ns;
	uint64_t flight_memory;
	uint64_t hitch_ns;
};

/* The command, and the signals that concern it and the recording. */
struct child {
	sigset_t signals;
	int signal_fd; /* readable while one of them, or a stop, is pending; -1 for none */
	struct inheritance inheritance;
	pid_t pid; /* 0 for none */
	bool running;
	bool crashed;
	pid_t crashed_orphan; /* until it is taken; 0 for none */
	pid_t killed; /* the last child that a signal ended */
	int status; /* for the recorder to exit with */
	uint64_t deadline_ns; /* after a signal to end; 0 for none */
	bool snapshot_signalled;
};

/* The command's descendants. */
struct follow {
	struct family family;
	struct survey survey;
	uint64_t next_look_ns;
	uint64_t frames;
	uint64_t frame_ns; /* when the last of them was noticed */
	uint64_t exit_ns; /* of the command; 0 while it runs */
	bool told; /* the user, that the recording goes on */
	bool gave_up; /* the recording ended because no game was expected any more */
};

struct progress {
	bool live;
	bool shown;
	uint64_t shown_ns;
};

/* The counts at one moment, for rates. */
struct sample {
	uint64_t time_ns;
	uint64_t events;
	uint64_t frames;
	uint32_t bytes; /* free-running */
};

struct recording {
	const struct record_options *options;
	struct session session;
	struct recorder recorder;
	struct watch watch;
	struct child child;
	struct follow follow;
	struct progress progress;
	char **properties;
	const struct keeper *keeper;
	void *kept; /* the keeper's own */

	struct board board;
	struct feed *feed;
	struct commentary *commentary; /* NULL for none */
	uint64_t snapshot_bytes;
	struct posting posting;
	uint64_t posted_ns;
	unsigned int fill; /* the highest since then */
	struct sample samples[2]; /* the older first */
	uint32_t snapshot_requests; /* of the session's, those seen */
};

/* Where the chunks go: into one file, or into a flight recorder's memory. */
struct keeper {
	/* Comes before the session starts, and is followed by undo() or by start(). */
	int (*open)(struct recording *recording, struct error *error);
	void (*undo)(struct recording *recording);
	void (*start)(struct recording *recording);
	ktr_sink *sink; /* its context is the recording */
	void (*ask_snapshot)(struct recording *recording, const char *trigger); /* may be NULL */
	/* After each pass of the drain; returns whether the recording can go on. */
	bool (*step)(struct recording *recording);
	uint64_t (*next_step_ns)(
		const struct recording *recording); /* at the latest; may be NULL */
	/* After the last chunk. Unless told to be quiet, it prints the summary. */
	int (*finish)(struct recording *recording, struct error *error);
};

extern const struct keeper file_keeper, flight_keeper;

/* run.c: records, and returns the exit status. */
int record(const struct record_options *options);

/* child.c */
void child_take_signals(struct child *child);
/* Gives the command, and then its other threads and processes, a moment to stop. */
void child_await_stop(const struct child *child);
bool child_stop_is_pending(void); /* the recorder's own, which waits for the next function */
void child_allow_stop(bool allow);
void child_wait(struct child *child, uint64_t timeout_ns); /* or less, if a signal comes */
bool child_time_is_up(const struct child *child);

/* follow.c */
void follow_start(struct recording *recording); /* before the command is started */
void follow_update(struct recording *recording); /* after each pass of the drain */
uint64_t follow_next_ns(const struct recording *recording); /* when it wants that at the latest */
bool follow_goes_on(struct recording *recording); /* once the command has exited */
void follow_finish(struct recording *recording);
void follow_free(struct follow *follow);
/* While there are no frames, these put the evidence among @properties, and print the reason. */
char **follow_describe(const struct recording *recording, char **properties);
void follow_explain(const struct recording *recording);

/* post.c */
void name_program(struct program *program);
void set_outcome(struct outcome *outcome, const char *path, const struct error *error);
void post_start(struct recording *recording);
void post_update(struct recording *recording); /* now and then */
void post_now(struct recording *recording);
void post_end(struct recording *recording, const struct error *error); /* NULL for success */

/* progress.c */
void progress_init(struct progress *progress, bool quiet);
void progress_update(struct recording *recording);
void progress_clear(struct progress *progress);
/* @written tells of the files. @path is the one to look at next, or NULL. */
void print_summary(const struct recording *recording, const char *written, const char *path);

#endif
