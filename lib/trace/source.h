/* SPDX-License-Identifier: MIT */
/* Where a recording's kernel data came from. */
#ifndef KATRA_TRACE_SOURCE_H
#define KATRA_TRACE_SOURCE_H

#include <stdbool.h>

/* Each sees more than the one before it. */
enum source {
	SOURCE_NONE,
	SOURCE_PROC,
	SOURCE_PERF,
	SOURCE_MODULE
};

/* For scripts, and for --source. */
const char *source_name(enum source source);
bool source_parse(const char *name, enum source *source);

/* For people: "kernel data from perf events". */
const char *source_words(enum source source);

#endif
