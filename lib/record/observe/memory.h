/* SPDX-License-Identifier: MIT */
/* Reads another process's memory. That takes the right to trace it, but does not stop it. */
#ifndef KATRA_RECORD_OBSERVE_MEMORY_H
#define KATRA_RECORD_OBSERVE_MEMORY_H

#include <stddef.h>
#include <stdint.h>

/* Returns how many bytes it could read, as a multiple of 8. */
size_t copy_from_process(uint32_t pid, void *to, uint64_t from, size_t size);

#endif
