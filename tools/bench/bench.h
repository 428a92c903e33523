/* SPDX-License-Identifier: MIT */
/* Measures what an event costs on this machine, through the shipped library and recorder. */
#ifndef KATRA_BENCH_BENCH_H
#define KATRA_BENCH_BENCH_H

#include "board.h"
#include "record/drain/recorder.h"

struct bench_options {
	uint32_t writers;
	uint64_t events;
	uint64_t rate; /* 0 for as fast as the recorder can follow */
};

struct bench_result {
	struct writer_costs costs; /* the mean over the writers */
	double drain_ns; /* the recorder's CPU time for an event */
	double seconds;
	uint64_t written;
	struct recorder_totals totals;
	bool counter; /* the session's clock */
};

int bench_run(const struct bench_options *options, struct bench_result *result,
	      struct error *error);

#endif
