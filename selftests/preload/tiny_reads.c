// SPDX-License-Identifier: MIT
/* tiny_reads CALLS: a game whose 40th frame of 80 reads the file `data` a byte at a time. */
#include <fcntl.h>
#include <katra.h>
#include <unistd.h>

#include "util/clock.h"
#include "workload.h"

#define FRAMES 80
#define FRAME_NS (NS_PER_MS / 2)

int main(int argc, char **argv)
{
	int data = open("data", O_RDONLY);
	char byte;

	CHECK(argc == 2 && data >= 0);
	usleep(100000);
	for (int frame = 0; frame <= FRAMES; frame++) {
		int calls = frame == FRAMES / 2 ? atoi(argv[1]) : 0;

		for (uint64_t end = monotonic_ns() + FRAME_NS; monotonic_ns() < end;)
			continue;
		for (int i = 0; i < calls; i++)
			CHECK(pread(data, &byte, 1, i % 1000) == 1);
		katra_frame_mark();
	}
	return 0;
}
