/* SPDX-License-Identifier: MIT */
#ifndef KATRA_PRELOAD_NAME_H
#define KATRA_PRELOAD_NAME_H

#include <pthread.h>

#include "hook.h"

/* Call it once the kernel has accepted @name. @tid is 0 for the calling thread. */
void name_given(uint32_t tid, const char *name);
/* 0 for a thread that has ended. */
pid_t tid_of(pthread_t thread);

#endif
