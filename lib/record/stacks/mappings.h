/* SPDX-License-Identifier: MIT */
/* Keeps lib/code's picture of each process up to date, from the module's lists or from /proc. */
#ifndef KATRA_RECORD_STACKS_MAPPINGS_H
#define KATRA_RECORD_STACKS_MAPPINGS_H

#include "code/space.h"

struct mappings;

/* @fd is the module's session, or -1. */
struct mappings *mappings_new(int fd);
void mappings_free(struct mappings *mappings);

/* The code of all processes, with that of @pid as of @serial. May wait for a disk. */
struct code *mappings_as_of(struct mappings *mappings, uint32_t pid, uint32_t serial);

/* Lets go of the files of the last list, and now and then of processes that have exited. */
void mappings_tidy(struct mappings *mappings);

#endif
