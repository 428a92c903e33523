/* SPDX-License-Identifier: MIT */
/* Runs one of LLVM's programs, and reads what it prints. */
#ifndef KATRA_CODE_SYMBOLS_TOOL_H
#define KATRA_CODE_SYMBOLS_TOOL_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include "util/alloc.h"

#define LLVM_SYMBOLIZER "llvm-symbolizer"
#define LLVM_PDBUTIL "llvm-pdbutil"
#define LLVM_UNDNAME "llvm-undname"

/* Whether PATH has it, perhaps with a version after its name. */
bool tool_installed(const char *name);

/* The paths by which a tool can open its files. */
#define TOOL_FILES 2
#define TOOL_FIRST_FD 10
#define TOOL_FILE_0 "/proc/self/fd/10"
#define TOOL_FILE_1 "/proc/self/fd/11"

/* The caller fills in the first part, and leaves 0 what it does not need. */
struct tool {
	byte_vector input; /* tool_start() frees it */
	int files[TOOL_FILES];
	unsigned int seconds; /* after which it is ended */

	pid_t pid;
	FILE *output;
	char *line;
	size_t room;
};

/* @argv[0] is the tool's name. */
bool tool_start(struct tool *tool, const char *const *argv);

/* The next line without its end, valid until the next call; NULL after the last. */
char *tool_line(struct tool *tool);

void tool_end(struct tool *tool);

/* A descriptor of a copy of the bytes, or -1. */
int file_in_memory(const void *bytes, size_t size);

#endif
