/* SPDX-License-Identifier: MIT */
/* What katra bench and its writer share, in a file that both map. */
#ifndef KATRA_BENCH_BOARD_H
#define KATRA_BENCH_BOARD_H

#include <stdint.h>

#define BATCH 2000
#define MAX_WRITERS 256

/* Medians over batches, which a preemption in one of them does not move. */
struct writer_costs {
	double clock_ns;
	double emit_ns;
	double disabled_ns;
};

struct bench_board {
	uint32_t writers;
	uint32_t batches; /* for each writer */
	uint64_t rate; /* events a second in all; 0 to follow the recorder's pace */
	uint64_t window; /* without a rate: how many events may wait in the lanes */
	_Alignas(128) uint64_t written;
	_Alignas(128) uint64_t drained;
	_Alignas(128) struct writer_costs costs[MAX_WRITERS];
};

#endif
