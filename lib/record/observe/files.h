/* SPDX-License-Identifier: MIT */
/* Which file a process has mapped at an address, for naming its page faults. */
#ifndef KATRA_RECORD_OBSERVE_FILES_H
#define KATRA_RECORD_OBSERVE_FILES_H

#include "util/alloc.h"

struct mapped_file {
	uint64_t start, end, offset;
	char *path; /* NULL for anonymous memory that hides a part of an older file */
};

/* The newest last. perf does not tell of an unmapping, so one stays until another covers it. */
struct mapped_files {
	VECTOR(struct mapped_file) list;
};

/* @path is NULL for anonymous memory. */
void mapped_files_add(struct mapped_files *files, uint64_t start, uint64_t size, uint64_t offset,
		      const char *path);
void mapped_files_copy(struct mapped_files *to, const struct mapped_files *from);
void mapped_files_clear(struct mapped_files *files);

/* NULL if no file is known there. */
const struct mapped_file *mapped_files_find(const struct mapped_files *files, uint64_t address);

#endif
