// SPDX-License-Identifier: MIT
/* A game of 150,000 events a second and 500 even frames. Its 300th oversleeps in the zone "nap". */
#include <katra.h>
#include <unistd.h>

#include "util/clock.h"

#define FRAMES 500
#define LATE_FRAME 300
#define ZONES 1500
#define FRAME_NS (20 * NS_PER_MS)
#define NAP_US 100000

int main(void)
{
	for (int frame = 0; frame <= FRAMES; frame++) {
		struct timespec due = timespec_of(monotonic_ns() + FRAME_NS);

		for (int i = 0; i < ZONES; i++)
			katra_zone_end(katra_zone_begin("job"));
		if (frame == LATE_FRAME) {
			KATRA_ZONE("nap");
			usleep(NAP_US);
		}
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
		katra_frame_mark();
	}
	return 0;
}
