/* SPDX-License-Identifier: MIT */
/* The files that people give katra in place of a trace, and what to do with each. */
#ifndef KATRA_TOOLS_FOREIGN_H
#define KATRA_TOOLS_FOREIGN_H

#include <stdbool.h>
#include <stddef.h>

#include "util/error.h"

#define HEAD_BYTES 4096

/* The start of a file. */
struct head {
	char bytes[HEAD_BYTES];
	size_t length;
};

/* Fails if the file is one of them. A memory dump passes if @dump_wanted. */
int refuse_foreign(const struct head *head, const char *path, bool dump_wanted,
		   struct error *error);

#endif
