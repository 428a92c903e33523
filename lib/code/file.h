/* SPDX-License-Identifier: MIT */
/*
 * Reads the files of modules through one small cache. They are never mapped: a file that shrinks
 * would raise SIGBUS, and a large one would fill the recorder's memory.
 */
#ifndef KATRA_CODE_FILE_H
#define KATRA_CODE_FILE_H

#include <sys/stat.h>

#include "code/space.h"
#include "util/alloc.h"

/* A quarter of the usual limit on descriptors. Others are opened again when they are needed. */
#define MAX_OPEN_FILES 256

struct file_pool {
	code_opener *opener;
	void *context;
	struct file_block *blocks;
	VECTOR(struct code_file *) open;
	uint64_t clock;
};

struct code_file {
	struct file_pool *pool;
	int fd; /* or -1 */
	bool lost; /* it has changed, or cannot be opened again */
	bool pinned; /* it has no path to open again */
	/* Marks what is cached of it, and changes when a lost file comes back. */
	uint32_t number;
	uint64_t used;
	struct stat status;
	uint32_t pid;
	struct code_mapping mapping;
};

void file_pool_free(struct file_pool *pool);

bool file_same(const struct stat *a, const struct stat *b);

/* Takes @fd, which is open on this file. */
void file_adopt(struct code_file *file, int fd);
void file_close(struct code_file *file);

/* A descriptor that is the caller's to close, or -1. */
int file_duplicate(struct code_file *file);

/* All of it, or false. */
bool file_read(struct code_file *file, uint64_t offset, void *to, size_t size);

#endif
