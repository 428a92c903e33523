/* SPDX-License-Identifier: MIT */
/*
 * Keeps our walks over the loaded objects apart from fork(). A walk holds a lock of ld.so's that a
 * plain dlsym() never takes, and that glibc does not reset in a child.
 */
#ifndef KATRA_OPENGL_FORKS_H
#define KATRA_OPENGL_FORKS_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* Whether dl_iterate_phdr() may be called now. If so, walk_end() must follow it. */
bool walk_begin(void);
void walk_end(void);

#pragma GCC visibility pop

#endif
