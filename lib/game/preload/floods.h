/* SPDX-License-Identifier: MIT */
/*
 * Tells which files the process floods with short calls. Threads share the counts without a lock:
 * a race forgets a call, which only puts a flood's start off. Times are CLOCK_MONOTONIC.
 */
#ifndef KATRA_PRELOAD_FLOODS_H
#define KATRA_PRELOAD_FLOODS_H

#include "hook.h"

void flood_count(uint64_t file, uint32_t calls, uint64_t now_ns);
bool is_flooded(uint64_t file, uint64_t now_ns);
void floods_forget(void);

#endif
