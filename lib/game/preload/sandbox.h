/* SPDX-License-Identifier: MIT */
/*
 * A program that confines itself with seccomp, as a browser engine does, may be killed for a
 * syscall that it would never make itself. From then on we do without the details that need one.
 */
#ifndef KATRA_PRELOAD_SANDBOX_H
#define KATRA_PRELOAD_SANDBOX_H

#include "hook.h"

/* Call it before the filter is installed. */
void sandbox_expect(void);
bool sandboxed(void);

#endif
