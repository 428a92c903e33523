/* SPDX-License-Identifier: MIT */
/* Copies a part of a trace, with as much around it as the report on its frames depends on. */
#ifndef KATRA_CUT_CUT_H
#define KATRA_CUT_CUT_H

#include "trace/reader.h"

struct cut_options {
	bool by_frame; /* each swapchain's frame of this number; else the frames in the range */
	uint64_t frame;
	uint64_t from_ns, to_ns; /* CLOCK_MONOTONIC */
	bool anonymise;
};

/* Both ends are included. */
struct cut_window {
	uint64_t start_ns, end_ns;
};

/* From the narrowest, which nearly always does, to the whole trace. */
#define CUT_WINDOWS 3

struct cut_plan {
	struct cut_options options;
	uint64_t frames; /* that were asked for */
	uint64_t digest; /* of the report on them */
	struct cut_window windows[CUT_WINDOWS];
};

/* Reads the whole trace. */
void cut_plan(struct ktr_reader *reader, const struct cut_options *options, struct cut_plan *plan);

/* Whether the trace at @path gives the same report on the frames that were asked for. */
bool cut_agrees(const char *path, const struct cut_plan *plan);

/* Writes a whole trace to @fd, whose @path is for messages. @reader must be newly opened. */
int cut_copy(struct ktr_reader *reader, struct cut_window window, bool anonymise, int fd,
	     const char *path, struct error *error);

#endif
