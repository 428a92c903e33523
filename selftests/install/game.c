// SPDX-License-Identifier: MIT
/* Reads the file "data", and then has one late frame among many. */
#include <fcntl.h>
#include <unistd.h>

#include <katra.h>

int main(void)
{
	char byte;

	if (read(open("data", O_RDONLY), &byte, 1) != 1)
		return 1;
	for (int frame = 0; frame < 60; frame++) {
		usleep(frame == 40 ? 200000 : 2000);
		katra_frame_mark();
	}
	return 0;
}
