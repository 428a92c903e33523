// SPDX-License-Identifier: MIT
/* usage: bench-lttng BATCHES. katra bench's events through LTTng-UST; prints each batch's ns. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng-provider.h"

#include <stdio.h>
#include <stdlib.h>

#include "../../tools/bench/board.h"
#include "util/clock.h"

int main(int argc, char **argv)
{
	struct katra_file_payload read = { 0 };
	uint64_t span = 0;

	for (long batches = argc > 1 ? strtol(argv[1], NULL, 10) : 0; batches--;) {
		uint64_t start = monotonic_ns();

		for (int i = 0; i < BATCH / 2; i++) {
			read.offset += read.length;
			read.length = 4096 << (++span * 0x9e3779b97f4a7c15ULL >> 62);
			read.file = span / 64 % 8 * 0x9e3779b97f4a7c15ULL;
			read.result = 0;
			lttng_ust_tracepoint(bench, file_read, 1, span, &read);
			read.result = (int64_t)read.length;
			lttng_ust_tracepoint(bench, file_read, 2, span, &read);
		}
		printf("%.2f\n", (double)(monotonic_ns() - start) / BATCH);
	}
	return 0;
}
