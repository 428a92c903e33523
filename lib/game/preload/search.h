/* SPDX-License-Identifier: MIT */
/* Looking for a file: bursts of failed look-ups and of folder scans. All of these keep errno. */
#ifndef KATRA_PRELOAD_SEARCH_H
#define KATRA_PRELOAD_SEARCH_H

#include "file.h"
#include "util/clock.h"

/* The @started_ns of the functions below, which do nothing for 0. */
static inline uint64_t search_begin(void)
{
	return recording_files() ? monotonic_ns() : 0;
}

/* After a look-up that has failed, for the reason in errno. @base is an fd or AT_FDCWD. */
void search_missed(uint64_t started_ns, const char *name, int base, const char *path);
/* After a folder was opened. @path is empty if @base is the folder itself. */
void search_opened(uint64_t started_ns, int base, const char *path);
/* After a later call of a scan. One that did not enter the kernel is taken to last no time. */
void search_continued(uint64_t started_ns, bool in_kernel);

/* A look-up succeeded. That of the entry which was just read is part of its scan. */
void search_found(uint64_t started_ns);

#endif
