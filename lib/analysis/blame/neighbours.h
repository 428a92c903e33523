/* SPDX-License-Identifier: MIT */
/*
 * Without the module, the trace does not show who took a CPU or filled a disk's queue, nor reclaim.
 * It shows who was busy meanwhile, and the pressure on memory. That makes for a probable answer.
 */
#ifndef KATRA_ANALYSIS_BLAME_NEIGHBOURS_H
#define KATRA_ANALYSIS_BLAME_NEIGHBOURS_H

#include "analysis/blame/sentence.h"

/* Gives a wait for a CPU the task that was busiest meanwhile, if it has no rival yet. */
void guess_rival(const struct timeline *timeline, struct evidence *evidence);

/* Whether waits for memory account for most of @growth_ns. */
bool under_memory_pressure(const struct timeline *timeline, const struct route *route,
			   uint64_t growth_ns);

/* "; meanwhile, steam (12) read or wrote 20 MiB", if the cause is a wait for a disk. */
void say_disk_user(struct sentence *sentence, const struct evidence *evidence);

#endif
