// SPDX-License-Identifier: MIT
/* usage: game INTERVAL. Swaps 80 times, and unbinds its window for a moment after 40. */
#include <stdlib.h>
#include <unistd.h>

#include "glx_driver.h"

#define WINDOW 7

int main(int argc, char **argv)
{
	int context;

	glXMakeCurrent(NULL, WINDOW, &context);
	glXSwapIntervalEXT(NULL, WINDOW, argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1);
	for (int frame = 0; frame < 80; frame++) {
		if (frame == 40) {
			glXMakeCurrent(NULL, 0, NULL);
			glXMakeCurrent(NULL, WINDOW, &context);
		}
		glXSwapBuffers(NULL, WINDOW);
		usleep(1000);
	}
	return 0;
}
