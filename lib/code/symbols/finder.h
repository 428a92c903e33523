/* SPDX-License-Identifier: MIT */
/* Finds the files that hold a module's names. Each is checked to be of the module's own build. */
#ifndef KATRA_CODE_SYMBOLS_FINDER_H
#define KATRA_CODE_SYMBOLS_FINDER_H

#include "code/symbols/job.h"

/* Copies of the module, its debug files and its PDB. */
#define SOURCES_MAX 16

struct sources {
	struct job *job;
	size_t count;
	struct source {
		int fd;
		int folder; /* or -1 */
	} files[SOURCES_MAX];
	char *refusal; /* why the likeliest of the other files is of no use, or NULL */
};

/* The module's own file alone, which is quickly found. */
void find_module(struct sources *sources);

/* Adds those that the user offers, those that the system has, and those that the others name. */
void find_debug_files(struct sources *sources);

/* Adds what debuginfod has, if the user asked for that. */
void find_on_server(struct sources *sources);

/* The file that @path and @id name in the .gnu_debugaltlink of the file @fd, or -1. */
int find_shared_dwarf(struct job *job, int fd, const char *path, const unsigned char *id,
		      size_t length);

#endif
