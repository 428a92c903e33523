/* SPDX-License-Identifier: MIT */
/* What katra's and Tracy's programs share: batches of empty zones. */
#ifndef KATRA_SELFTESTS_ZONES_H
#define KATRA_SELFTESTS_ZONES_H

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define ZONE_NAME "Renderer::DrawOpaqueGeometry01"
#define ZONES 1000
#define BATCHES 1000

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Prints the ns of a zone in each batch. The pauses let the tracer's other half keep up. */
static inline void time_zones(void (*zone)(void))
{
	for (int batch = 0; batch < BATCHES; batch++) {
		double start = now_ns();

		for (int i = 0; i < ZONES; i++)
			zone();
		printf("%.2f\n", (now_ns() - start) / ZONES);
		if (batch % 10 == 9)
			usleep(2000);
	}
	fflush(stdout);
}

#endif
