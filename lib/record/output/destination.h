/* SPDX-License-Identifier: MIT */
/* The file that a recording goes to. An earlier trace of that name is kept, as NAME.1.ktr. */
#ifndef KATRA_RECORD_OUTPUT_DESTINATION_H
#define KATRA_RECORD_OUTPUT_DESTINATION_H

#include <stdbool.h>
#include <stddef.h>

#include "util/error.h"

struct destination {
	const char *path;
	int fd;
	bool created;
	char *earlier; /* where the earlier trace now is, or NULL */
};

int destination_open(struct destination *destination, const char *path, struct error *error);

/* For a recording that never started: leaves the folder as it was. */
void destination_undo(struct destination *destination);

int destination_close(struct destination *destination, struct error *error);

bool is_trace(const char *path);

/* Renames, but fails with EEXIST rather than replace a file. */
bool move_to_new_name(const char *from, const char *to);

/* The length of @path without its .ktr ending. */
size_t path_stem(const char *path);

/* @path with @infix put before its .ktr ending, or else at its end. The caller frees it. */
char *path_with_infix(const char *path, const char *infix);

#endif
