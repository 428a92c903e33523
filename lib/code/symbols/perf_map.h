/* SPDX-License-Identifier: MIT */
/* /tmp/perf-PID.map, in which a JIT compiler lists its code: a start, a size and a name a line. */
#ifndef KATRA_CODE_SYMBOLS_PERF_MAP_H
#define KATRA_CODE_SYMBOLS_PERF_MAP_H

#include "code/symbols/job.h"

#define PERF_MAP_FOLDER "/tmp/"
#define PERF_MAP_ID_SIZE 33

/* JIT code has no build id. Its id says which process had it, and so which map is its own. */
void perf_map_id(uint32_t pid, char id[PERF_MAP_ID_SIZE]);

/* Gives a descriptor of the map for @job's module, or -1. */
int perf_map_open(struct job *job);

/* Sets the job's functions. */
void perf_map_read(struct job *job, FILE *map);

#endif
