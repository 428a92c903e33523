/* SPDX-License-Identifier: MIT */
/* The causes that are files: faults on them, and calls to them. */
#ifndef KATRA_ANALYSIS_BLAME_STORAGE_H
#define KATRA_ANALYSIS_BLAME_STORAGE_H

#include "analysis/blame/sentence.h"

/* Whether another process ended the wait, and not the kernel. */
bool woken_by_program(const struct timeline *timeline, const struct interval *wait);

/* Whether the kernel makes up this file's text as it is read. */
bool is_kernels_file(const char *path);

/* The path that the interval's call works on, or NULL. */
const char *file_of(const struct timeline *timeline, const struct interval *interval);

void say_fault(struct sentence *sentence, const struct evidence *evidence);
void say_file(struct sentence *sentence, const struct evidence *evidence);
uint32_t doubt_disk(const struct evidence *evidence);

#endif
