/* SPDX-License-Identifier: MIT */
/*
 * The file that a command reads. "-" is stdin. Traces are read out of order and more than once, so
 * what comes through a pipe is first copied to a file that has no name.
 */
#ifndef KATRA_TOOLS_INPUT_H
#define KATRA_TOOLS_INPUT_H

#include <stdbool.h>

#include "util/error.h"

struct input {
	const char *path; /* for messages, and for output_open() */
	int fd; /* a regular file */
	bool is_trace;
};

enum input_use {
	INPUT_TRACE,
	INPUT_TRACE_OR_DUMP,
};

/* Refuses what it recognises as something else, and says what to do with that. */
int input_open(struct input *input, const char *operand, enum input_use use, struct error *error);
void input_close(struct input *input);

/* The path that an operand stands for. */
const char *input_path(const char *operand);

/* A usage error if both are the same pipe, which can be read only once. */
void input_check_pair(const char *first, const char *second);

#endif
