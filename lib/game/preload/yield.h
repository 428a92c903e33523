/* SPDX-License-Identifier: MIT */
#ifndef KATRA_PRELOAD_YIELD_H
#define KATRA_PRELOAD_YIELD_H

#include <stdint.h>

/* Call it after a sched_yield() that began at @started_ns. */
void yield_end(uint64_t started_ns);

#endif
