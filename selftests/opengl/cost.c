// SPDX-License-Identifier: MIT
/* Prints the ns that calls into the mock driver take: run it plainly, and under katra record. */
#include <dlfcn.h>

#include "../preload/measure.h"
#include "driver.h"

int main(int argc, char **argv)
{
	MEASURE("call without an event", glUseProgram(1));
	MEASURE("call with a span", glFinish());
	MEASURE("swap", glXSwapBuffers(NULL, 1));
	MEASURE("dlsym", CHECK(dlsym(RTLD_DEFAULT, "printf")));
	MEASURE("dlsym of glFinish", CHECK(dlsym(RTLD_DEFAULT, "glFinish")));
	return 0;
}
