/* SPDX-License-Identifier: MIT */
/* katra record: its options, its loop, and what it shows meanwhile. */
#ifndef KATRA_TOOLS_RECORD_H
#define KATRA_TOOLS_RECORD_H

#include "../cli.h"
#include "capture/recorder.h"

enum kernel_use {
	KERNEL_IF_THERE,
	KERNEL_REQUIRED,
	KERNEL_UNUSED,
};

struct record_options {
	struct session_options session;
	enum kernel_use kernel;
	const char *path;
	bool replace;
	bool quiet;
	char **argv;
};

/* run.c: records, and returns the exit status. */
int record(const struct record_options *options);

/* progress.c */
struct progress {
	bool live;
	bool shown;
	uint64_t shown_ns;
};

void progress_init(struct progress *progress, bool quiet);
void progress_update(struct progress *progress, const struct recorder *recorder);
void progress_clear(struct progress *progress);
void print_summary(const struct recorder *recorder, const char *path);

#endif
