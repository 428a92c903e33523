/* SPDX-License-Identifier: MIT */
/*
 * The file that -o or --html names. It takes its name only once it is whole, so a failure or an
 * interrupt leaves what was there. "-" is stdout; a pipe or a device is written in place.
 * One can be open at a time.
 */
#ifndef KATRA_TOOLS_OUTPUT_H
#define KATRA_TOOLS_OUTPUT_H

#include <stdio.h>

#include "util/error.h"

/* Refuses a @path that is a trace, or one of @inputs under any name. @inputs ends with NULL. */
FILE *output_open(const char *path, const char *const *inputs, struct error *error);

/* Closes @out and puts it in place, or reports why a write failed and removes it. */
int output_commit(FILE *out, struct error *error);

void output_discard(FILE *out);

#endif
